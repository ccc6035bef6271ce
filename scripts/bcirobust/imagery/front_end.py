"""From recorded trials to a classifier's input. No step looks past the end of its trial."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
import scipy

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.channels import rows_of
from bcirobust.decoders.design import Design
from bcirobust.filters import band_pass
from bcirobust.imagery.normalisers import OUTLIER_LIMIT, align, scale, standardise, windows
from bcirobust.imagery.trials import NormalisedTrials, RecordedImagery, stretches
from bcirobust.recordings.trials import unit_factor
from bcirobust.registry import UNFLOORED
from bcirobust.settings import Recipe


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
    floor: float = 0.0
    """Of `aligned`. Format 1 has none."""

    @classmethod
    def of(cls, design: Design, recipe: Recipe, channels: Sequence[str], rate: float) -> Self:
        """For recordings with these channels and this rate."""
        entry, band = design.entry, list(design.entry.band or recipe.band)
        used = [channels[row] for row in rows_of(entry.channels or channels, channels)]
        if not design.built_in:
            return cls(used, band, entry.rate or rate, "none", unit=entry.unit)
        if recipe.normalise != "aligned":
            return cls(sorted(used), band, recipe.rate, recipe.normalise)
        floor = 0 if design.built_in in UNFLOORED else recipe.floor
        return cls(sorted(used), band, recipe.rate, "aligned", OUTLIER_LIMIT, floor=floor)

    def __call__(self, trials: RecordedImagery) -> NormalisedTrials:
        n_samples = self.n_samples(trials)
        signals = np.empty((len(trials), len(self.channels), n_samples), np.float32)
        for members, segments in self.filtered(trials):
            signals[members] = self.normalised(segments, n_samples)
        return self.labelled(signals, trials)

    def n_samples(self, trials: RecordedImagery) -> int:
        return round((trials.window[1] - trials.window[0]) * self.rate)

    def filtered(self, trials: RecordedImagery) -> Iterator[tuple[IntArray, list[FloatArray]]]:
        """The trials that are normalised together: their indices, and their segments."""
        for members in stretches(trials.sessions, trials.is_test):
            segments = self._segments(trials.take(members))
            yield members, [_at_least(segment, self.n_samples(trials)) for segment in segments]

    def labelled(self, signals: FloatArray, trials: RecordedImagery) -> NormalisedTrials:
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
            return align(segments, n_samples, self.outlier_limit, self.floor)
        return {"moving": standardise, "scaled": scale, "none": windows}[self.normalise](
            segments, n_samples
        )

    def _segments(self, trials: RecordedImagery) -> list[FloatArray]:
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
    missing = n_samples - segment.shape[1]
    return np.pad(segment, ((0, 0), (missing, 0)), "edge") if missing > 0 else segment
