"""What both detectors share: the threshold, the rates, and the attack that knows of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.perturbations.margin import decision_loss, descend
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
    def fit(cls, speller: Speller[Any], false_alarms: float = 0.05) -> Self:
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
        return type(speller)(self.probe, speller.trials, speller.device)

    def alarm_rate(self, watcher: Speller[Any], templates: Tensor) -> float:
        return float(torch.mean((self.statistics(watcher, templates) > self.threshold).float()))

    @classmethod
    def evade(
        cls,
        speller: Speller[Any],
        spr_db: float,
        *,
        false_alarms: float = 0.05,
        steps: int = 150,
        seed: int = 0,
        template_seconds: float | None = None,
    ) -> Tensor:
        """`margin`, paying also for every window that comes near the threshold."""
        detector = _fitted(cls, speller, false_alarms)
        watcher, decision = detector.watching(speller), decision_loss(speller, spr_db)

        def loss(templates: Tensor, rng: np.random.Generator) -> Tensor:
            statistics = cls.sample(watcher, speller.scaled(templates, spr_db), rng)
            excess = F.softplus((statistics - detector.threshold) / detector.spread, beta=2)
            return decision(templates, rng) + EVASION_WEIGHT * excess.mean()

        return descend(speller, loss, speller.blank(template_seconds), spr_db, steps, seed)


@lru_cache(maxsize=1)
def _fitted(kind: Any, speller: Speller[Any], false_alarms: float) -> Detector:
    """A curve crafts against one detector at every budget."""
    return kind.fit(speller, false_alarms)
