"""A victim facing trials: all that attacks, curves and transfer need of either paradigm."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import numpy as np
import torch
from torch import Tensor

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.speller.passband import NOTCH_HZ
from bcirobust.speller.victim import Trials, Victim

Result = TypeVar("Result")
CPU = torch.device("cpu")


@dataclass(frozen=True)
class Outcome:
    """What the speller typed. A variant is an attacker character, or a run of noise."""

    typed: IntArray
    """(trials, variants)."""
    seconds: float
    repeats: int | None = None
    trial_spr_db: FloatArray | None = None
    """(trials, variants), as is `period_spr_db`."""
    period_spr_db: FloatArray | None = None
    flash_auc: FloatArray | None = None
    """(variants,)."""
    members: IntArray | slice = field(default_factory=lambda: slice(None))
    """Which of the speller's trials these are."""

    @staticmethod
    def join(runs: Sequence["Outcome"]) -> "Outcome":
        """Several runs as the variants of one outcome."""
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(run, name) for run in runs], axis=-1)
            for name, value in vars(runs[0]).items()
            if isinstance(value, np.ndarray) and name != "members"
        }
        return replace(runs[0], **arrays)


class Speller(ABC, Generic[Trials]):
    """Templates are (templates, channels, samples), in the trials' scale.

    P300 has one for all attacker characters, SSVEP one for each. A delay is in samples.
    """

    def __init__(self, victim: Victim, trials: Trials, device: torch.device = CPU) -> None:
        self.victim, self.trials, self.device = victim.to(device), trials, device
        # A processor is fastest on what fits its cache; a GPU on as much as it can get.
        self.batch_size = 96 if device.type == "cpu" else 8192
        self._known: dict[Hashable, Any] = {}

    def once(self, key: Hashable, work: Callable[[], Result]) -> Result:
        """For what an attack works out for all budgets together."""
        if key not in self._known:
            self._known[key] = work()
        return self._known[key]

    def with_victim(self, victim: Victim) -> Self:
        return type(self)(victim, self.trials, self.device)

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)

    def samples(self, milliseconds: float) -> int:
        return round(milliseconds * self.trials.rate / 1000)

    def scaled(self, templates: Tensor, spr_db: float) -> Tensor:
        """The templates at a budget, which is set against the typical trial's energy."""
        budget = self.signal_energy * 10 ** (-spr_db / 10)
        return templates * (budget / self.energy(templates).clamp_min(1e-30)).sqrt()[:, None, None]

    def microvolts(self, templates: Tensor) -> float:
        """Their root mean square in µV; NaN where the recording's unit is unknown."""
        if (scale := self.trials.microvolts) is None:
            return np.nan
        return float((templates * self.tensor(scale)[:, None]).square().mean().sqrt())

    @cached_property
    def unattacked(self) -> dict[int | None, Outcome]:
        """The clean outcomes by their number of repeats."""
        return {outcome.repeats: outcome for outcome in self.clean()}

    def band_limited(self, templates: Tensor) -> Tensor:
        """Without the Fourier components outside the victim's pass band (equation 12)."""
        n_samples, (low, high) = templates.shape[-1], self.trials.band
        hertz = torch.fft.rfftfreq(n_samples, 1 / self.trials.rate, device=templates.device)
        # A band that starts below the first bin's half-way mark takes in the template's mean.
        passed = ((hertz >= low) | (low < hertz[1] / 2)) & (hertz <= high)
        for line in self.trials.notches:
            passed &= (hertz - line).abs() > NOTCH_HZ
        return torch.fft.irfft(torch.fft.rfft(templates) * passed, n_samples)

    @property
    @abstractmethod
    def signal_energy(self) -> float:
        """Of the typical band-passed trial, which no artefact moves."""

    @abstractmethod
    def energy(self, templates: Tensor) -> Tensor:
        """What each template adds to the mean trial."""

    @abstractmethod
    def blank(self, seconds: float | None = None) -> Tensor:
        """Templates of zeros. `seconds` is their length, where the paradigm leaves it open."""

    @abstractmethod
    def clean(self) -> list[Outcome]:
        """One outcome for each number of repeats, as from `attacked`."""

    @abstractmethod
    def typed(self) -> IntArray:
        """(trials,): the character of each clean trial, at the most repeats that it reaches."""

    def measures(self) -> dict[str, float]:
        return {"score": float(np.mean(self.typed() == self.trials.labels))}

    @abstractmethod
    def attacked(self, templates: Tensor, delay: int = 0) -> list[Outcome]:
        """Every trial under every attacker character."""

    @abstractmethod
    def noise_controls(
        self, crafting: "Speller[Trials]", spr_db: float, n_runs: int, rng: np.random.Generator
    ) -> Iterator[tuple[str, list[Outcome]]]:
        """The paper's noise controls by name, at a budget set against the `crafting` trials."""

    @abstractmethod
    def sample(
        self, templates: Tensor, rng: np.random.Generator, delay: int = 0
    ) -> tuple[Tensor, Tensor]:
        """Differentiable character scores (n, characters) of a random batch of attacked trials,
        and the attacker's character (n,) in each."""
