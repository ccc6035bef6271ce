"""A victim facing a speller's trials."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from bcirobust.arrays import IntArray
from bcirobust.perturbations.facing import CPU, Facing, Outcome, within_band
from bcirobust.speller.trials import SpellerTrials
from bcirobust.speller.victim import Victim


class Speller[Trials: SpellerTrials](Facing):
    trials: Trials

    def __init__(self, victim: Victim, trials: Trials, device: torch.device = CPU) -> None:
        super().__init__(device)
        self.victim, self.trials = victim.to(device), trials
        # A processor is fastest on what fits its cache; a GPU on as much as it can get.
        self.batch_size = 96 if device.type == "cpu" else 8192

    @property
    def access(self) -> str:
        return self.victim.access

    @property
    def n_queries(self) -> int:
        return self.victim.n_queries

    def with_victim(self, victim: Victim) -> Self:
        return type(self)(victim, self.trials, self.device)

    def samples(self, milliseconds: float) -> int:
        return round(milliseconds * self.trials.rate / 1000)

    @property
    def coverable_delay(self) -> int:
        """The widest range of delays, in samples, that one template can serve."""
        return self.trials.window_samples

    def microvolts(self, templates: Tensor) -> float:
        if (scale := self.trials.microvolts) is None:
            return np.nan
        return float((templates * self.tensor(scale)[:, None]).square().mean().sqrt())

    def band_limited(self, templates: Tensor) -> Tensor:
        return within_band(templates, self.trials.rate, self.trials.band, self.trials.notches)

    @abstractmethod
    def typed(self) -> IntArray:
        """(trials,): the character of each clean trial, at the most repeats that it reaches."""

    def measures(self) -> dict[str, Any]:
        is_right = 1.0 * (self.typed() == self.trials.labels)
        return {"score": float(is_right.mean()), "by_trial": is_right.tolist()}

    @abstractmethod
    def noise_controls(
        self, crafting: Speller[Trials], spr_db: float, n_runs: int, rng: np.random.Generator
    ) -> Iterator[tuple[str, list[Outcome]]]:
        """The paper's noise controls by name, at a budget set against the `crafting` trials."""
