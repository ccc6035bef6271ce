"""A decoder facing trials: all that `margin` and its curve need of any paradigm."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.speller.passband import NOTCH_HZ

Crafted = dict[float, Tensor]
"""Templates by their budget."""
N_DELAYS = 5
CPU = torch.device("cpu")


@dataclass(frozen=True)
class Outcome:
    """What the decoder chose. A variant is an attacker's choice, or a run of noise."""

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
    """Which of the trials these are."""

    @staticmethod
    def in_turn(runs: Sequence[Outcome]) -> Outcome:
        """Each pair of a trial and a variant from one of the runs, all equally often."""
        first = runs[0]
        turns = np.indices(first.typed.shape).sum(axis=0) % len(runs)
        arrays: dict[str, Any] = {
            name: np.choose(turns, [getattr(run, name) for run in runs])
            for name in ("typed", "trial_spr_db", "period_spr_db")
        }
        if first.flash_auc is not None:
            arrays["flash_auc"] = np.mean([np.asarray(run.flash_auc) for run in runs], axis=0)
        return replace(first, **arrays)

    @staticmethod
    def join(runs: Sequence[Outcome]) -> Outcome:
        """Several runs as the variants of one outcome."""
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(run, name) for run in runs], axis=-1)
            for name, value in vars(runs[0]).items()
            if isinstance(value, np.ndarray) and name != "members"
        }
        return replace(runs[0], **arrays)


class Facing(ABC):
    """Templates are (templates, channels, samples), in the scale of its trials.

    P300 has one for all of the attacker's choices, the others one for each. A delay is in samples.
    """

    trials: Any
    span_db = 12
    """A curve takes its `steps` over so many dB, where the attack neither always fails nor wins."""

    def __init__(self, device: torch.device = CPU) -> None:
        self.device = device
        self._known: dict[Hashable, Any] = {}

    def once[Result](self, key: Hashable, work: Callable[[], Result]) -> Result:
        """For what an attack works out for all budgets together."""
        if key not in self._known:
            self._known[key] = work()
        return self._known[key]

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)

    def scaled(self, templates: Tensor, spr_db: float) -> Tensor:
        """The templates at a budget, which is set against the typical trial's energy."""
        budget = self.signal_energy * 10 ** (-spr_db / 10)
        return templates * (budget / self.energy(templates).clamp_min(1e-30)).sqrt()[:, None, None]

    @property
    def labels(self) -> IntArray:
        """(trials,): the user's choice."""
        return self.trials.labels

    @cached_property
    def unattacked(self) -> dict[int | None, Outcome]:
        """The clean outcomes by their number of repeats."""
        return {outcome.repeats: outcome for outcome in self.clean()}

    @property
    @abstractmethod
    def access(self) -> str:
        """What an attacker gets from the decoder."""

    @property
    @abstractmethod
    def n_queries(self) -> int:
        """How many signals it has been asked about for want of gradients."""

    @abstractmethod
    def microvolts(self, templates: Tensor) -> float:
        """Their root mean square in µV; NaN where the recording's unit is unknown."""

    @abstractmethod
    def band_limited(self, templates: Tensor) -> Tensor:
        """Without the Fourier components outside the decoder's pass band (equation 12)."""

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
    def attacked(self, templates: Tensor, delay: int = 0) -> list[Outcome]:
        """Every trial under each of the attacker's choices."""

    def attacked_within(self, templates: Tensor, longest_delay: int) -> list[Outcome]:
        """As `attacked`, with delays from none up to the longest."""
        runs = [self.attacked(templates, delay) for delay in delays_up_to(longest_delay)]
        return runs[0] if len(runs) == 1 else list(map(Outcome.in_turn, zip(*runs, strict=True)))

    @abstractmethod
    def sample(
        self, templates: Tensor, rng: np.random.Generator, delay: int = 0
    ) -> tuple[Tensor, Tensor]:
        """Differentiable scores (n, choices) of a random batch of attacked trials,
        and the attacker's choice (n,) in each."""


def delays_up_to(longest: int) -> list[int]:
    return np.unique(np.linspace(0, longest, N_DELAYS).round().astype(int)).tolist()


def within_band(
    templates: Tensor, rate: float, band: Sequence[float], notches: Sequence[float] = ()
) -> Tensor:
    n_samples, (low, high) = templates.shape[-1], band
    hertz = torch.fft.rfftfreq(n_samples, 1 / rate, device=templates.device)
    # A band that starts below the first bin's half-way mark takes in the template's mean.
    passed = ((hertz >= low) | (low < hertz[1] / 2)) & (hertz <= high)
    for line in notches:
        passed &= (hertz - line).abs() > NOTCH_HZ
    return torch.fft.irfft(torch.fft.rfft(templates) * passed, n_samples)
