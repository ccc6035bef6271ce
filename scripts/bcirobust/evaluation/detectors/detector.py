"""What both detectors share: the threshold, the rates, and the attack that knows of them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.arrays import FloatArray
from bcirobust.perturbations.descent import Loss
from bcirobust.perturbations.facing import Crafted, delays_up_to
from bcirobust.perturbations.margin import descent_of, optimised
from bcirobust.settings import SpellerSettings
from bcirobust.speller.speller import Speller
from bcirobust.speller.victim import Victim

EVASION_WEIGHT = 2.0


def conformal_threshold(clean: FloatArray, n_windows: int, rate: float) -> float:
    """A new window like these exceeds it with a probability of at most `rate`, however few they
    are: it is as likely to take any of n + 1 ranks. With too few for that rate, it is the highest.

    Overlapping windows count as the `n_windows` separate ones that they cover.
    """
    rank = min(n_windows, math.ceil((n_windows + 1) * (1 - rate) - 1e-9))
    return float(np.sort(clean)[-(-rank * len(clean) // n_windows) - 1])


@dataclass(frozen=True)
class Detector(ABC):
    """Its `probe` is a victim too, so that the spellers' batched evaluation serves it."""

    probe: Victim
    threshold: float
    spread: float
    """The clean statistic's deviation."""
    n_windows: int
    """How many separate clean windows the threshold rests on."""

    @classmethod
    def fit(cls, speller: Speller[Any], false_alarms: float) -> Self:
        probe, clean, n_windows = cls.calibrate(speller)
        threshold = conformal_threshold(clean.cpu().numpy(), n_windows, false_alarms)
        return cls(probe, threshold, float(clean.std()), n_windows)

    @classmethod
    @abstractmethod
    def calibrate(cls, speller: Any) -> tuple[Victim, Tensor, int]:
        """The probe, cross-validated statistics of the clean training windows, and how many of
        those do not overlap."""

    @staticmethod
    @abstractmethod
    def statistics(watcher: Any, templates: Tensor, delay: int = 0) -> Tensor:
        """Of every window under every attacker character."""

    @staticmethod
    @abstractmethod
    def sample(watcher: Any, templates: Tensor, rng: np.random.Generator) -> Tensor:
        """Of a random batch of attacked windows, differentiably."""

    def watching(self, speller: Speller[Any]) -> Speller[Any]:
        return speller.with_victim(self.probe)

    def alarm_rate(self, watcher: Speller[Any], templates: Tensor, longest_delay: int = 0) -> float:
        seen = [self.statistics(watcher, templates, d) for d in delays_up_to(longest_delay)]
        return float(torch.mean((torch.stack(seen) > self.threshold).float()))

    @classmethod
    def of(cls, speller: Speller[Any], settings: SpellerSettings) -> Self:
        """A curve and its `evasive` attack share one."""
        return speller.once(
            (cls, settings.false_alarms), lambda: cls.fit(speller, settings.false_alarms)
        )

    @classmethod
    def evade(
        cls, speller: Speller[Any], budgets: Sequence[float], settings: SpellerSettings
    ) -> Crafted:
        """`margin`, paying also for every window that comes near the threshold."""
        detector = cls.of(speller, settings)
        descent = replace(descent_of(settings), penalty=detector._penalty(speller))
        return optimised(speller, budgets, descent)

    def _penalty(self, speller: Speller[Any]) -> Loss:
        watcher = self.watching(speller)

        def of(templates: Tensor, rng: np.random.Generator) -> Tensor:
            excess = (self.sample(watcher, templates, rng) - self.threshold) / self.spread
            return EVASION_WEIGHT * F.softplus(excess, beta=2).mean()

        return of
