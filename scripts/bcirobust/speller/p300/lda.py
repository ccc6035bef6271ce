"""Linear discriminant analysis of the epoch below 15 Hz."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit
from torch import Tensor

from bcirobust.arrays import FloatArray
from bcirobust.settings import P300Settings
from bcirobust.speller.p300.speller import flash_aucs
from bcirobust.speller.strength import supported_strength
from bcirobust.speller.trials import P300Trials
from bcirobust.speller.victim import Victim, tensor, validation_splits

CUTOFF = 15.0
RIDGES, DEFAULT_RIDGE = (0, 0.1, 0.3, 1, 2, 3, 5, 10), 1
Statistics = tuple[FloatArray, FloatArray, FloatArray]
_USUAL = P300Settings()


@dataclass(frozen=True)
class Lda(Victim):
    """With Ledoit-Wolf shrinkage."""

    weights: Tensor
    """(channels, samples)."""
    bias: float

    @classmethod
    def fit(cls, trials: P300Trials) -> Self:
        return cls.with_ridge(trials, 0)

    @classmethod
    def with_ridge(cls, trials: P300Trials, ridge: float) -> Self:
        return cls.from_statistics(trials, class_statistics(trials), ridge)

    @classmethod
    def from_statistics(cls, trials: P300Trials, statistics: Statistics, ridge: float) -> Self:
        """`ridge` times the mean variance is added to the shrunk covariance's diagonal."""
        basis, means, covariance = statistics
        floor = ridge * covariance.diagonal().mean() * np.eye(len(covariance))
        weights = np.linalg.solve(covariance + floor, means[1] - means[0])
        # A ridge shortens the weights; scaled back, the output is a log-odds again.
        weights *= weights @ (means[1] - means[0]) / (weights @ covariance @ weights)
        bias = logit(trials.sound_targets.mean()) - weights @ means.mean(axis=0)
        return cls(tensor(weights.reshape(len(trials.channels), -1) @ basis), float(bias))

    def encode(self, windows: Tensor) -> Tensor:
        return windows.flatten(1) @ self.weights.flatten()

    def decide(self, encoded: Tensor) -> Tensor:
        return encoded + self.bias


class RidgeLda(Lda):
    """The ridge keeps the weights out of the quiet directions, where a template is cheap."""

    @classmethod
    def fit(cls, trials: P300Trials, *, defence_cost: float = _USUAL.defence_cost) -> Self:
        by_split = []
        for known, new in validation_splits(trials, 3):
            statistics = class_statistics(known)
            victims = (cls.from_statistics(known, statistics, ridge) for ridge in RIDGES)
            by_split.append([flash_aucs(victim, new) for victim in victims])
        aucs = dict(zip(RIDGES, np.hstack(by_split), strict=True))
        # On a fold's share of the trials a small ridge helps, so the cost counts from the best one.
        best = max(aucs.values(), key=np.sum)
        ridge = supported_strength(RIDGES, DEFAULT_RIDGE, lambda r: best - aucs[r], defence_cost)
        return replace(cls.with_ridge(trials, ridge), strength=ridge)


def slow_cosines(trials: P300Trials) -> FloatArray:
    """(components, samples): the epoch's orthonormal cosine basis, up to the cutoff."""
    n = trials.epoch_samples
    orders = np.arange(min(n, int(2 * CUTOFF * n / trials.rate) + 1))
    basis = np.cos(np.pi * np.outer(orders, np.arange(n) + 0.5) / n)
    return basis / np.linalg.norm(basis, axis=1, keepdims=True)


def class_statistics(trials: P300Trials) -> Statistics:
    """The cosine basis; in it, the mean non-target and target epoch, and the shrunk covariance."""
    from sklearn.covariance import ledoit_wolf

    basis, is_target = slow_cosines(trials), trials.sound_targets
    features = np.vstack([epochs @ basis.T for epochs in trials.sound_epochs()])
    features = features.reshape(len(features), -1)
    means = np.array([features[~is_target].mean(axis=0), features[is_target].mean(axis=0)])
    features -= means[is_target.astype(int)]
    covariance, _ = ledoit_wolf(features, assume_centered=True, block_size=features.shape[1])
    return basis, means, covariance
