"""From recorded trials to a network's input. No step looks past the end of its trial."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import scipy

from bcirobust.arrays import FloatArray
from bcirobust.filters import band_pass
from bcirobust.imagery.trials import ImageryTrials, NormalisedTrials, stretches

MEMORY, HORIZON = 40, 800
"""The alignment forgets over about so many trials, and has wholly forgotten after so many."""


@dataclass(frozen=True)
class FrontEnd:
    channels: Sequence[str]
    band: Sequence[float]
    rate: float
    normalise: str
    outlier_limit: float = math.inf
    """Of `aligned`. A checkpoint of format 1 names none, and was trained without one."""

    def __call__(self, trials: ImageryTrials) -> NormalisedTrials:
        n_samples = round((trials.window[1] - trials.window[0]) * self.rate)
        signals = np.empty((len(trials), len(self.channels), n_samples), np.float32)
        for members in stretches(trials.sessions, trials.is_test):
            segments = [
                _at_least(segment, n_samples) for segment in self._filtered(trials.take(members))
            ]
            signals[members] = self.normalised(segments, n_samples)
        known = trials.labels, trials.subjects, trials.sessions, trials.is_test, trials.classes
        return NormalisedTrials(signals, *known, tuple(self.channels), self.rate)

    def normalised(self, segments: Sequence[FloatArray], n_samples: int) -> FloatArray:
        """The last `n_samples` of each of a session's trials."""
        if self.normalise == "aligned":
            return align(segments, n_samples, self.outlier_limit)
        return {"moving": standardise, "scaled": scale}[self.normalise](segments, n_samples)

    def _filtered(self, trials: ImageryTrials) -> list[FloatArray]:
        """Each trial with its lead, band-passed and resampled; those of one length at once."""
        rows = [trials.channels.index(name) for name in self.channels]
        segments: dict[int, FloatArray] = {}
        for length in np.unique(trials.lengths):
            members = np.flatnonzero(trials.lengths == length)
            recorded = trials.signals[members[:, None], rows, -length:].astype(float)
            filtered = _resample(
                band_pass(recorded, self.band, trials.rate), trials.rate, self.rate
            )
            segments |= dict(zip(members, filtered, strict=True))
        return [segments[trial] for trial in range(len(trials))]


def _resample(signals: FloatArray, old: float, new: float) -> FloatArray:
    """Resampled from the end backwards, so that the trial's samples do not shift with the lead."""
    ratio = Fraction(new / old).limit_denominator(2048)
    if ratio == 1:
        return signals
    backwards = scipy.signal.resample_poly(
        signals[..., ::-1], ratio.numerator, ratio.denominator, axis=-1
    )
    return backwards[..., ::-1]


def _at_least(segment: FloatArray, n_samples: int) -> FloatArray:
    """Rounding at two rates can leave an epoch a sample short."""
    return np.pad(segment, ((0, 0), (max(0, n_samples - segment.shape[1]), 0)), "edge")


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
    trials = np.stack([segment[:, -n_samples:] for segment in segments])
    return _divide(trials, trials.std(axis=(1, 2), keepdims=True))


def align(segments: Sequence[FloatArray], n_samples: int, outlier_limit: float) -> FloatArray:
    """Euclidean alignment (He and Wu 2020), online: whiten by the mean covariance so far."""
    trials = np.stack([segment[:, -n_samples:] for segment in segments])
    covariances = trials @ trials.mT / n_samples
    references = [
        _reference(covariances[max(0, end - HORIZON) : end], outlier_limit)
        for end in range(1, len(trials) + 1)
    ]
    variances, axes = np.linalg.eigh(references)
    within_rank = variances > 1e-8 * variances[:, -1:]
    gains = _divide(within_rank * 1.0, np.sqrt(np.abs(variances)))
    return (axes * gains[:, None]) @ axes.mT @ trials


def _reference(covariances: FloatArray, outlier_limit: float) -> FloatArray:
    """The mean that the last of these trials is whitened by.

    It forgets, so that it follows a drifting signal. An earlier trial in which some channel has
    over `outlier_limit` times its usual variance counts the less, the louder it is. The last trial
    counts in full, which keeps its own artefact from reaching the network unscaled.
    """
    variances = covariances.diagonal(0, 1, 2)
    usual = np.quantile(variances[-MEMORY:], 0.5, axis=0, method="lower")
    loudness = (variances / np.where(usual > 0, usual, np.inf)).max(axis=1)
    trust = 1 / np.maximum(1, loudness / outlier_limit) ** 2
    trust[-1] = 1
    ages = np.arange(len(covariances))[::-1]
    return np.average(covariances, axis=0, weights=trust * (1 - 1 / MEMORY) ** ages)


def _divide(values: FloatArray, by: FloatArray) -> FloatArray:
    return values / np.where(by > 0, by, 1)
