"""The paper's P300 victim (appendix A): xDAWN, the tangent space, and logistic regression."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError
from bcirobust.settings import P300Settings
from bcirobust.speller.linalg import log_inner_product
from bcirobust.speller.p300.speller import validated_aucs
from bcirobust.speller.strength import supported_strength
from bcirobust.speller.trials import P300Trials
from bcirobust.speller.victim import Victim, tensor
from bcirobust.whitening import principal_axes

FLOOR = 1e-6
"""White noise, over the channels' variance, that keeps even a dead epoch positive definite."""
FLOORS, DEFAULT_FLOOR = (0, 0.03, 0.1, 0.3, 1, 3), 0.1
_USUAL = P300Settings()


@dataclass(frozen=True)
class XdawnRiemann(Victim):
    """The whitening of equation 19 is folded into the fields.

    It is done with the reference's Cholesky factor. That only rotates the tangent space, which
    `weights` undoes, and it leaves the prototypes' rows free of the epoch.
    """

    filters: Tensor
    """(filters, channels)."""
    prototypes: Tensor
    """(filters, samples): Z of equation 16."""
    offset: Tensor
    """(filters, samples): the prototypes' share of the whitened epoch."""
    floor: Tensor
    """(filters, filters): the covariance of the noise that a defence adds."""
    weights: Tensor
    """(2 × filters, 2 × filters)."""
    bias: float

    @classmethod
    def fit(cls, trials: P300Trials, *, xdawn_filters: int = _USUAL.xdawn_filters) -> Self:
        return cls.with_floor(trials, xdawn_filters, 0.0)

    @classmethod
    def with_floor(cls, trials: P300Trials, n_filters: int, floor: float) -> Self:
        """Fitted as though the z-scored signal carried white noise of variance `floor`."""
        from pyriemann.tangentspace import TangentSpace
        from sklearn.linear_model import LogisticRegression

        filters, prototypes = _xdawn(trials, n_filters, floor)
        n, root = len(filters), np.sqrt(trials.epoch_samples)
        prototypes = (prototypes - prototypes.mean(axis=1, keepdims=True)) / root
        noise = (floor + FLOOR) * filters @ filters.T
        plain = cls(
            filters=torch.tensor(filters / root),
            prototypes=torch.tensor(prototypes),
            offset=torch.zeros(()),
            floor=torch.tensor(noise),
            weights=torch.zeros(()),
            bias=0.0,
        )
        epochs = (torch.tensor(batch, dtype=torch.float64) for batch in trials.sound_epochs())
        covariances = torch.cat(
            [plain.covariances(plain.encode(batch)) for batch in epochs]
        ).numpy()

        is_target, space = trials.sound_targets, TangentSpace(metric="riemann")
        shares = {False: is_target.mean(), True: 1 - is_target.mean()}
        regression = LogisticRegression(class_weight=shares, max_iter=1000)
        regression.fit(space.fit_transform(covariances), is_target)

        upper = np.zeros((2 * n, 2 * n))
        upper[np.triu_indices(2 * n)] = regression.coef_[0]
        weights = np.diag(upper.diagonal()) + (np.triu(upper, 1) + np.triu(upper, 1).T) / np.sqrt(2)
        whitener = np.linalg.inv(np.linalg.cholesky(space.reference_))
        variances, axes = np.linalg.eigh(space.reference_)
        rotation = whitener @ (axes * np.sqrt(variances)) @ axes.T
        return cls(
            filters=tensor(whitener[n:, n:] @ filters / root),
            prototypes=tensor(whitener[:n, :n] @ prototypes),
            offset=tensor(whitener[n:, :n] @ prototypes),
            floor=tensor(whitener[n:, n:] @ noise @ whitener[n:, n:].T),
            weights=tensor(rotation @ weights @ rotation.T),
            bias=float(regression.intercept_[0]),
        )

    def encode(self, windows: Tensor) -> Tensor:
        filtered = self.filters.expand(len(windows), -1, -1) @ windows  # equation 15
        return filtered - filtered.mean(-1, keepdim=True)

    def covariances(self, encoded: Tensor) -> Tensor:
        """Equation 16."""
        epochs = encoded + self.offset
        cross = epochs @ self.prototypes.T
        corner = (self.prototypes @ self.prototypes.T).expand_as(cross)
        own = torch.baddbmm(self.floor, epochs, epochs.mT)
        return torch.cat([torch.cat([corner, cross.mT], 2), torch.cat([cross, own], 2)], 1)

    def decide(self, encoded: Tensor) -> Tensor:
        return log_inner_product(self.weights, self.covariances(encoded)) + self.bias


class RidgeRiemann(XdawnRiemann):
    """Half the filters, and a noise floor under the quiet directions where templates hide."""

    @classmethod
    def fit(
        cls,
        trials: P300Trials,
        *,
        xdawn_filters: int = _USUAL.xdawn_filters,
        defence_cost: float = _USUAL.defence_cost,
    ) -> Self:
        def n_filters(floor: float) -> int:
            return -(-xdawn_filters // 2) if floor else xdawn_filters

        def aucs(floor: float) -> FloatArray:
            return validated_aucs(
                lambda part: cls.with_floor(part, n_filters(floor), floor), trials
            )

        plain = aucs(0)
        floor = supported_strength(FLOORS, DEFAULT_FLOOR, lambda f: plain - aucs(f), defence_cost)
        return replace(cls.with_floor(trials, n_filters(floor), floor), strength=floor)


def _xdawn(trials: P300Trials, n_filters: int, floor: float) -> tuple[FloatArray, FloatArray]:
    """Equation 14 within the data's rank: both classes' filters, and their filtered mean epochs."""
    from pyriemann.spatialfilters import Xdawn

    n_channels, is_target = len(trials.channels), trials.sound_targets
    sums, products = np.zeros((2, n_channels, trials.epoch_samples)), np.zeros((n_channels,) * 2)
    for trial, is_sound in enumerate(trials.is_sound):
        epochs, targets = (
            trials.epochs(trial)[is_sound].astype(float),
            trials.is_target[trial, is_sound],
        )
        sums += [epochs[~targets].sum(axis=0), epochs[targets].sum(axis=0)]
        samples = epochs.swapaxes(0, 1).reshape(n_channels, -1)
        products += samples @ samples.T
    mean = sums.sum(axis=0).mean(axis=1) / is_target.size
    covariance = products / (is_target.size * trials.epoch_samples) - np.outer(mean, mean)
    variances, axes, kept = principal_axes(covariance)
    evoked = axes[:, kept].T @ sums / np.bincount(is_target)[:, None, None]
    if kept.sum() < 2:
        raise InputError("xDAWN needs at least two independent channels; use the `lda` victim")
    xdawn = Xdawn(min(n_filters, kept.sum() // 2), baseline_cov=np.diag(variances[kept] + floor))
    xdawn.fit(evoked, np.arange(2))
    return xdawn.filters_ @ axes[:, kept].T, xdawn.evokeds_
