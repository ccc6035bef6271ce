"""Canonical correlation with sinusoids (equations 2 to 5), plain or in a filter bank."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError
from bcirobust.filters import band_pass_matrix
from bcirobust.settings import SsvepSettings
from bcirobust.speller.linalg import largest_eigenvalue
from bcirobust.speller.ssvep.speller import SsvepSpeller
from bcirobust.speller.strength import ACCURACY_DEVIATION, supported_strength
from bcirobust.speller.trials import SsvepTrials
from bcirobust.speller.victim import Victim, tensor
from bcirobust.whitening import principal_axes

FLOOR = 1e-9
"""A ridge too small to matter, which keeps rank-deficient trials within their rank."""
RIDGES, DEFAULT_RIDGE = (0, 0.03, 0.06, 0.12, 0.16, 0.2, 0.25, 0.3, 0.5, 1), 0.12
LIFT, HIGHEST_START = 3, 0.2
_USUAL = SsvepSettings()


@dataclass(frozen=True)
class Cca(Victim):
    projection: Tensor
    """(bands, samples, samples + characters × references): to each band's centred signal, followed
    by its products with every character's orthonormal references."""
    band_weights: Tensor
    n_characters: int

    @classmethod
    def fit(cls, trials: SsvepTrials, *, harmonics: int = _USUAL.harmonics) -> Self:
        return cls.from_bands(trials, harmonics, np.eye(trials.window_samples)[None], np.ones(1))

    @classmethod
    def from_bands(
        cls, trials: SsvepTrials, harmonics: int, filters: FloatArray, weights: FloatArray
    ) -> Self:
        if len(set(trials.frequencies)) < len(trials.frequencies):
            raise InputError(
                "CCA is blind to phase, so it cannot tell apart targets that share a frequency; "
                "use the victim `etrca`, or give such events one key under `characters`"
            )
        centring = filters - filters.mean(axis=2, keepdims=True)
        bases = np.hstack(list(references(trials, harmonics)))
        projection = np.concatenate([centring, centring @ bases], axis=2)
        return cls(tensor(projection), tensor(weights / weights.sum()), len(trials.characters))

    def encode(self, windows: Tensor) -> Tensor:
        return torch.einsum("nct,btp->nbcp", windows, self.projection).contiguous()

    def decide(self, encoded: Tensor) -> Tensor:
        signals, products = self._parts(encoded)
        return self.correlations(signals @ signals.mT, products)

    def decide_sums(self, windows: Tensor, templates: Tensor) -> Tensor:
        """A sum's covariance follows from those of its terms, so no sum of signals is formed."""
        if type(self).decide is not Cca.decide:  # a subclass may do anything with the signal
            return super().decide_sums(windows, templates)
        (signals, products), (added, added_products) = map(self._parts, (windows, templates))
        cross = torch.einsum("nbct,kbdt->nkbcd", signals, added)
        covariances = (signals @ signals.mT)[:, None] + added @ added.mT + cross + cross.mT
        return self.correlations(covariances, products[:, None] + added_products)

    def _parts(self, encoded: Tensor) -> tuple[Tensor, Tensor]:
        """Signals are in double precision, since a covariance squares their condition number."""
        signals, products = encoded.tensor_split([self.projection.shape[1]], dim=-1)
        return signals.double(), products

    def correlations(self, covariances: Tensor, products: Tensor) -> Tensor:
        """Equation 4; over a filter bank, the root of the weighted mean of its squares."""
        whitened = ridge_whitener(covariances, self.strength or 0).to(products.dtype) @ products
        by_character = whitened.unflatten(-1, (self.n_characters, -1)).transpose(-2, -3)
        if by_character.shape[-2] > by_character.shape[-1]:  # either product has the eigenvalue
            by_character = by_character.mT
        by_character = by_character.contiguous()
        squares = largest_eigenvalue(by_character @ by_character.mT)
        return (squares * self.band_weights[:, None]).sum(-2).clamp_min(1e-12).sqrt()


@dataclass(frozen=True)
class RidgeCca(Cca):
    """A floor under the quiet channel combinations, which plain whitening would amplify.

    The floor tilts the correlations towards frequencies where the background is loud, so each
    character's mean correlation in the other characters' calibration trials is taken off.
    """

    background: Tensor | float = 0.0
    unridged_background: Tensor | float = 0.0

    @classmethod
    def fit(
        cls,
        trials: SsvepTrials,
        *,
        harmonics: int = _USUAL.harmonics,
        defence_cost: float = _USUAL.defence_cost,
    ) -> Self:
        plain, windows = super().fit(trials, harmonics=harmonics), trials.sliding(4)
        encoded = SsvepSpeller(plain, windows).encoded
        is_other = tensor(windows.labels[:, None] != np.arange(len(trials.characters)))

        def with_ridge(ridge: float) -> Any:
            ridged = replace(plain, strength=ridge)
            background = (ridged.decide(encoded) * is_other).sum(0) / is_other.sum(0)
            return replace(ridged, background=background)

        def accuracies(victim: Victim) -> FloatArray:
            """Of each calibration trial, whose windows are not independent."""
            is_right = victim.choose(encoded).numpy() == windows.labels
            return is_right.reshape(len(trials), -1).mean(axis=1)

        unridged = with_ridge(0)
        before = accuracies(unridged)
        ridge = supported_strength(
            RIDGES,
            _starting_ridge(trials),
            lambda r: before - accuracies(with_ridge(r)),
            defence_cost,
            ACCURACY_DEVIATION,
        )
        return replace(with_ridge(ridge), unridged_background=unridged.background)

    def at_zero_strength(self) -> Self:
        return replace(self, strength=0, background=self.unridged_background)

    def correlations(self, covariances: Tensor, products: Tensor) -> Tensor:
        return super().correlations(covariances, products) - self.background


class FilterBankCca(Cca):
    """Chen et al. 2015."""

    @classmethod
    def fit(cls, trials: SsvepTrials, *, harmonics: int = _USUAL.harmonics) -> Self:
        return cls.from_bands(trials, harmonics, *filter_bank(trials))


def _starting_ridge(trials: SsvepTrials) -> float:
    """The default, unless that is too low to lift even the quietest direction of this EEG."""
    windows = trials.labelled_windows()[0].astype(float)
    covariances = windows @ windows.mT
    shares = covariances / covariances.diagonal(0, 1, 2).mean(axis=1)[:, None, None]
    variances, _, within_rank = principal_axes(shares.mean(axis=0))
    needed = np.clip(LIFT * variances[within_rank].min(), DEFAULT_RIDGE, HIGHEST_START)
    return next(ridge for ridge in RIDGES if ridge >= needed)


def ridge_whitener(covariance: Tensor, ridge: float = 0) -> Tensor:
    """The inverse Cholesky factor of each covariance, with `ridge` × its mean variance added."""
    identity = torch.eye(covariance.shape[-1], dtype=covariance.dtype, device=covariance.device)
    variance = covariance.diagonal(0, -2, -1).mean(-1)[..., None, None] + FLOOR
    factor = torch.linalg.cholesky(covariance + (ridge + FLOOR) * variance * identity)
    return torch.linalg.solve_triangular(factor, identity, upper=False)


def references(trials: SsvepTrials, harmonics: int) -> FloatArray:
    """Equation 2, centred and orthonormal: (characters, samples, 2 × harmonics).

    A harmonic at or above half the rate would alias, so its columns are zero.
    """
    time = np.arange(1, trials.window_samples + 1) / trials.rate
    hertz = trials.frequencies[:, None, None] * np.arange(1, harmonics + 1).repeat(2)
    waves = np.sin(2 * np.pi * hertz * time[:, None] + np.resize([0, np.pi / 2], 2 * harmonics))
    return np.linalg.qr(waves - waves.mean(axis=1, keepdims=True)).Q * (hertz < trials.rate / 2)


def filter_bank(trials: SsvepTrials) -> tuple[FloatArray, FloatArray]:
    """Filters (bands, samples, samples) and Chen's weights. Band n starts under the n-th harmonic
    of the lowest frequency; there are at most five, and only those that the pass band can hold."""
    orders, lowest, high = np.arange(1, 6), trials.frequencies.min(), trials.band[1]
    orders = orders[(orders == 1) | ((orders + 1) * lowest <= high)]
    bands = [(max(1, order * lowest - 2), high) for order in orders]
    filters = [band_pass_matrix(trials.window_samples, band, trials.rate) for band in bands]
    return np.array(filters), orders**-1.25 + 0.25
