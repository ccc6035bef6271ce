"""What both detectors share: the threshold, the rates, and the attack that knows of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.perturbations.descent import Loss
from bcirobust.perturbations.margin import descent_of, optimised
from bcirobust.settings import SpellerSettings
from bcirobust.speller.speller import Speller
from bcirobust.speller.victim import Victim

EVASION_WEIGHT = 2.0


@dataclass(frozen=True)
class Detector(ABC):
    """Its `probe` is a victim too, so that the spellers' batched evaluation serves it."""

    probe: Victim
    threshold: float
    spread: float
    """The clean statistic's deviation."""

    @classmethod
    def fit(cls, speller: Speller[Any], false_alarms: float) -> Self:
        probe, clean = cls.calibrate(speller)
        return cls(
            probe,
            float(np.quantile(clean.cpu(), 1 - false_alarms, method="higher")),
            float(clean.std()),
        )

    @classmethod
    @abstractmethod
    def calibrate(cls, speller: Any) -> tuple[Victim, Tensor]:
        """The probe, and cross-validated statistics of the clean training windows."""

    @staticmethod
    @abstractmethod
    def statistics(watcher: Any, templates: Tensor) -> Tensor:
        """Of every window under every attacker character."""

    @staticmethod
    @abstractmethod
    def sample(watcher: Any, templates: Tensor, rng: np.random.Generator) -> Tensor:
        """Of a random batch of attacked windows, differentiably."""

    def watching(self, speller: Speller[Any]) -> Speller[Any]:
        return speller.with_victim(self.probe)

    def alarm_rate(self, watcher: Speller[Any], templates: Tensor) -> float:
        return float(torch.mean((self.statistics(watcher, templates) > self.threshold).float()))

    @classmethod
    def of(cls, speller: Speller[Any], settings: SpellerSettings) -> Self:
        """A curve and its `evasive` attack share one."""
        return speller.once(
            (cls, settings.false_alarms), lambda: cls.fit(speller, settings.false_alarms)
        )

    @classmethod
    def evade(cls, speller: Speller[Any], spr_db: float, settings: SpellerSettings) -> Tensor:
        """`margin`, paying also for every window that comes near the threshold."""
        detector = cls.of(speller, settings)
        penalty = speller.once(
            (cls, settings.false_alarms, "penalty"), lambda: detector._penalty(speller)
        )
        return optimised(speller, spr_db, replace(descent_of(settings), penalty=penalty))

    def _penalty(self, speller: Speller[Any]) -> Loss:
        watcher = self.watching(speller)

        def of(templates: Tensor, rng: np.random.Generator) -> Tensor:
            excess = (self.sample(watcher, templates, rng) - self.threshold) / self.spread
            return EVASION_WEIGHT * F.softplus(excess, beta=2).mean()

        return of
