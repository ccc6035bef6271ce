"""Bringing a session's band-passed trials to one scale, each from those up to it alone.

A segment is a trial's window with the signal that led up to it.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from bcirobust.arrays import FloatArray
from bcirobust.whitening import floored, whitener

MEMORY, HORIZON = 40, 800
"""The alignment forgets over about so many trials, and has wholly forgotten after so many."""
OUTLIER_LIMIT = 4.0
"""Twice a channel's usual amplitude: beyond that, a trial counts less in the alignment."""


def windows(segments: Sequence[FloatArray], n_samples: int) -> FloatArray:
    return np.stack([segment[:, -n_samples:] for segment in segments])


def moving_standardise(signal: FloatArray, first_block: int, factor: float = 1e-3) -> FloatArray:
    """braindecode's exponential moving standardisation, without its unit-dependent floor."""

    def moving_mean(values: FloatArray) -> FloatArray:
        weights = (1 - (1 - factor) ** np.arange(1, values.shape[1] + 1)) / factor
        return scipy.signal.lfilter([1], [1, factor - 1], values) / weights

    centred = signal - moving_mean(signal)
    deviation = np.sqrt(moving_mean(centred**2))
    block = signal[:, :first_block]
    centred[:, :first_block] = block - block.mean(axis=1, keepdims=True)
    deviation[:, :first_block] = block.std(axis=1, keepdims=True)
    return _divide(centred, deviation)


def standardise(segments: Sequence[FloatArray], n_samples: int) -> FloatArray:
    """The thesis's normalisation, across the session's trials in order."""
    ends = np.cumsum([segment.shape[1] for segment in segments])
    signal = moving_standardise(np.hstack(segments), first_block=min(1000, ends[0]))
    return np.stack([signal[:, end - n_samples : end] for end in ends])


def scale(segments: Sequence[FloatArray], n_samples: int) -> FloatArray:
    """Each trial over its own deviation, one for all channels: it takes nothing from the others."""
    trials = windows(segments, n_samples)
    return _divide(trials, trials.std(axis=(1, 2), keepdims=True))


def align(
    segments: Sequence[FloatArray], n_samples: int, outlier_limit: float, floor: float
) -> FloatArray:
    """Euclidean alignment (He and Wu 2020), online: whiten by the mean covariance so far."""
    trials = windows(segments, n_samples)
    return whitener(floored(references(trials, outlier_limit), floor)) @ trials


def references(trials: FloatArray, outlier_limit: float) -> FloatArray:
    """For each trial, the mean covariance of those up to it."""
    covariances = trials @ trials.mT / trials.shape[2]
    variances, means = covariances.diagonal(0, 1, 2).copy(), np.empty_like(covariances)
    for last in range(len(trials)):
        remembered = slice(max(0, last + 1 - HORIZON), last + 1)
        weights = _weights(variances[remembered], outlier_limit)
        means[last].flat = weights @ covariances[remembered].reshape(len(weights), -1)
    return means


def _weights(variances: FloatArray, outlier_limit: float) -> FloatArray:
    """Of these trials in the mean that the last of them is whitened by.

    It forgets, so that it follows a drifting signal. An earlier trial in which some channel has
    over `outlier_limit` times its usual variance counts the less, the louder it is. The last trial
    counts in full, which keeps its own artefact from reaching the network unscaled.
    """
    recent = np.sort(variances[-MEMORY:], axis=0)
    usual = recent[(len(recent) - 1) // 2]
    loudness = (variances / np.where(usual > 0, usual, np.inf)).max(axis=1)
    trust = 1 / np.maximum(1, loudness / outlier_limit) ** 2
    trust[-1] = 1
    weights = trust * (1 - 1 / MEMORY) ** np.arange(len(variances))[::-1]
    return weights / weights.sum()


def _divide(values: FloatArray, by: FloatArray) -> FloatArray:
    return values / np.where(by > 0, by, 1)
