"""From recorded trials to a classifier's input. No step looks past the end of its trial."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
import scipy

from bcirobust.arrays import FloatArray
from bcirobust.channels import rows_of
from bcirobust.decoders.design import Design
from bcirobust.filters import band_pass
from bcirobust.imagery.trials import NormalisedTrials, RecordedImagery, stretches
from bcirobust.recordings.trials import unit_factor
from bcirobust.settings import Recipe
from bcirobust.whitening import whitener

MEMORY, HORIZON = 40, 800
"""The alignment forgets over about so many trials, and has wholly forgotten after so many."""
OUTLIER_LIMIT = 4.0
"""Twice a channel's usual amplitude: beyond that, a trial counts less in the alignment."""


@dataclass(frozen=True)
class FrontEnd:
    channels: Sequence[str]
    band: Sequence[float]
    rate: float
    normalise: str
    outlier_limit: float = math.inf
    """Of `aligned`. A checkpoint of format 1 names none, and was trained without one."""
    unit: str = ""
    """Of a decoder that gets the signal itself, whose `normalise` is `none`."""

    @classmethod
    def of(cls, design: Design, recipe: Recipe, channels: Sequence[str], rate: float) -> Self:
        """For recordings with these channels and this rate."""
        entry, band = design.entry, list(design.entry.band or recipe.band)
        used = [channels[row] for row in rows_of(entry.channels or channels, channels)]
        if not design.built_in:
            return cls(used, band, entry.rate or rate, "none", unit=entry.unit)
        limit = OUTLIER_LIMIT if recipe.normalise == "aligned" else math.inf
        return cls(sorted(used), band, recipe.rate, recipe.normalise, limit)

    def __call__(self, trials: RecordedImagery) -> NormalisedTrials:
        n_samples = round((trials.window[1] - trials.window[0]) * self.rate)
        signals = np.empty((len(trials), len(self.channels), n_samples), np.float32)
        for members in stretches(trials.sessions, trials.is_test):
            segments = [
                _at_least(segment, n_samples) for segment in self._filtered(trials.take(members))
            ]
            signals[members] = self.normalised(segments, n_samples)
        subjects = np.full(len(trials), trials.subject)
        known = trials.labels, subjects, trials.sessions, trials.is_test, trials.classes
        return NormalisedTrials(signals, *known, tuple(self.channels), self.rate, trials.reading)

    def remembering(self, trials: RecordedImagery) -> NormalisedTrials:
        """Decoders that meet the same trials through the same front end share the work."""
        if repr(self) not in trials.normalised:
            trials.normalised[repr(self)] = self(trials)
        return trials.normalised[repr(self)]

    def pooled(self, people: Iterable[RecordedImagery]) -> NormalisedTrials:
        return NormalisedTrials.join([self(person) for person in people])

    def normalised(self, segments: Sequence[FloatArray], n_samples: int) -> FloatArray:
        """The last `n_samples` of each of a session's trials."""
        if self.normalise == "aligned":
            return align(segments, n_samples, self.outlier_limit)
        return {"moving": standardise, "scaled": scale, "none": windows}[self.normalise](
            segments, n_samples
        )

    def _filtered(self, trials: RecordedImagery) -> list[FloatArray]:
        """Each trial with its lead, band-passed and resampled; those of one length at once."""
        rows, factor = rows_of(self.channels, trials.channels), unit_factor(trials.unit, self.unit)
        segments: dict[int, FloatArray] = {}
        for length in np.unique(trials.lengths):
            members = np.flatnonzero(trials.lengths == length)
            recorded = factor * trials.signals[members[:, None], rows, -length:].astype(float)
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


def align(segments: Sequence[FloatArray], n_samples: int, outlier_limit: float) -> FloatArray:
    """Euclidean alignment (He and Wu 2020), online: whiten by the mean covariance so far."""
    trials = windows(segments, n_samples)
    covariances = trials @ trials.mT / n_samples
    references = [
        _reference(covariances[max(0, end - HORIZON) : end], outlier_limit)
        for end in range(1, len(trials) + 1)
    ]
    return whitener(np.array(references)) @ trials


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
