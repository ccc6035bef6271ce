"""Task-discriminant component analysis over a filter bank (Liu et al. 2021)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.errors import InputError
from bcirobust.settings import SsvepSettings
from bcirobust.speller.ssvep.cca import filter_bank, references
from bcirobust.speller.trials import SsvepTrials
from bcirobust.speller.victim import Victim, tensor
from bcirobust.whitening import floored, whitener

N_DELAYS, DELAY_SECONDS, N_COMPONENTS = 5, 0.004, 8
"""A delay is one sample at the authors' 250 Hz."""
SHRINKAGE = 0.01
"""Delayed copies of a narrow band are nearly dependent. Without it, the filters fit their edges."""
_USUAL = SsvepSettings()


@dataclass(frozen=True)
class Tdca(Victim):
    """A window is joined by its delayed copies, and by its projection on a character's references.
    One set of filters serves all characters."""

    temporal: Tensor
    """(bands, samples, samples)."""
    spatial: Tensor
    """(bands, components, delays × channels)."""
    step: int
    """Samples from one delay to the next."""
    bases: Tensor
    """(samples, characters × references), each character's orthonormal."""
    means: Tensor
    """(bands, characters, components × samples): each character's mean response plus its
    projection, over the norm of the two side by side."""
    band_weights: Tensor

    @classmethod
    def fit(cls, trials: SsvepTrials, *, harmonics: int = _USUAL.harmonics) -> Self:
        if np.bincount(trials.labels).min() < 2:
            raise InputError("tdca learns from repeats: set `calibration_blocks` to 2 or more")
        (temporal, weights), bases = filter_bank(trials), references(trials, harmonics)
        step = max(1, round(DELAY_SECONDS * trials.rate))
        spatial, means = [], []
        for band in trials.windows @ trials.passband @ temporal[:, None]:
            signals = _with_delays(torch.as_tensor(band), step).numpy()
            signals -= signals.mean(axis=2, keepdims=True)
            spatial.append(_discriminants(signals, trials.labels, bases))
            mean = spatial[-1] @ _class_means(signals, trials.labels)
            both = np.concatenate([mean, mean @ bases @ bases.mT], axis=2)
            norms = np.linalg.norm(both, axis=(1, 2), keepdims=True)
            means.append((sum(np.split(both, 2, axis=2)) / norms).reshape(len(mean), -1))
        joined, shares = tensor(np.hstack(list(bases))), tensor(weights / weights.sum())
        return cls(tensor(temporal), tensor(spatial), step, joined, tensor(means), shares)

    def encode(self, windows: Tensor) -> Tensor:
        """(batch, bands, components, samples + characters × references)."""
        filtered = torch.einsum("nct,bts->nbcs", windows, self.temporal)
        components = self.spatial @ _with_delays(filtered, self.step)
        components = components - components.mean(-1, keepdim=True)
        return torch.cat([components, components @ self.bases], dim=-1)

    def decide(self, encoded: Tensor) -> Tensor:
        components, projections = encoded.tensor_split([len(self.bases)], dim=-1)
        projected = projections.square().sum(2).unflatten(-1, (self.means.shape[1], -1)).sum(-1)
        norms = (components.square().sum((2, 3))[..., None] + projected).clamp_min(1e-20).sqrt()
        products = torch.einsum("nbf,bkf->nbk", components.flatten(2), self.means)
        return (products / norms * self.band_weights[:, None]).sum(1)


def _with_delays(signals: Tensor, step: int) -> Tensor:
    """What follows the window counts as zero, in training as in use."""
    shifts = range(0, (N_DELAYS + 1) * step, step)
    return torch.cat([F.pad(signals[..., shift:], (0, shift)) for shift in shifts], dim=-2)


def _class_means(signals: FloatArray, labels: IntArray) -> FloatArray:
    return np.array([signals[labels == label].mean(axis=0) for label in np.unique(labels)])


def _discriminants(signals: FloatArray, labels: IntArray, bases: FloatArray) -> FloatArray:
    """Fisher's criterion between the characters."""
    both = np.concatenate([signals, signals @ bases[labels] @ bases[labels].mT], axis=2)
    means = _class_means(both, labels)
    inside, between = both - means[labels], means - both.mean(axis=0)
    whitening = whitener(floored((inside @ inside.mT).mean(axis=0), SHRINKAGE))
    axes = np.linalg.eigh(whitening @ (between @ between.mT).mean(axis=0) @ whitening).eigenvectors
    return axes[:, -N_COMPONENTS:].T @ whitening
