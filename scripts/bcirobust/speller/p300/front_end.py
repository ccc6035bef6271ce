"""The P300 front end: a filter and a z-score. Each trial is filtered alone, so none leaks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.filters import causal_band_pass, notch, slow_band_pass
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.reading import Reading
from bcirobust.settings import P300Settings
from bcirobust.speller.front_end import SpellerFrontEnd
from bcirobust.speller.p300.speller import P300Speller
from bcirobust.speller.passband import NOTCH_HZ, Passband
from bcirobust.speller.recorded import RecordedP300
from bcirobust.speller.trials import P300Trials
from bcirobust.typical import is_usual

if TYPE_CHECKING:
    from bcirobust.recordings.recording import Recording


FILTERS = {
    "zero_phase": slow_band_pass,
    "causal": causal_band_pass,
    "none": lambda signal, *_: signal,
}


@dataclass(frozen=True)
class P300FrontEnd(SpellerFrontEnd):
    filter: str
    mean: list[float]

    speller = P300Speller

    @classmethod
    def fit(cls, train: RecordedP300, channels: Sequence[str], settings: P300Settings) -> Self:
        signals = train.on(channels, train.unit)
        passband = Passband.of(
            signals, train.rate, settings.band, settings.mains, settings.trim_band
        )
        unscaled = cls(
            tuple(channels),
            train.rate,
            train.unit,
            train.window_samples,
            passband.band,
            passband.notches,
            scale=[],
            filter=settings.filter,
            mean=[],
        )
        mean, deviation = _moments([unscaled._filtered(signal) for signal in signals])
        return replace(unscaled, mean=mean.tolist(), scale=deviation.tolist())

    def __call__(self, recorded: RecordedP300) -> P300Trials:
        shared, mean, scale = self._shared(recorded), np.array(self.mean), np.array(self.scale)
        most_rounds = int(recorded.rounds.max())
        onsets, codes = _played_again(recorded, most_rounds * len(recorded.lit))
        ends = onsets[:, -1] + self.window_samples
        signals = np.zeros((len(recorded), len(self.channels), ends.max()), np.float32)
        for signal, own, end in zip(
            signals, recorded.on(self.channels, self.unit), ends, strict=True
        ):
            standardised = (self._filtered(own) - mean[:, None]) / scale[:, None]
            signal[:, :end] = standardised.take(np.arange(end), axis=1, mode="wrap")
        return P300Trials(
            signals=signals,
            **shared,
            mean=mean,
            onsets=onsets,
            codes=codes,
            rounds=recorded.rounds,
            lit=recorded.lit,
            code_names=recorded.code_names,
            epoch_samples=self.window_samples,
            repeats=tuple(sorted({min(count, most_rounds) for count in recorded.repeats})),
        )

    def _filtered(self, signal: FloatArray) -> FloatArray:
        humless = notch(signal.astype(float), self.notches, 2 * NOTCH_HZ, self.rate)
        return FILTERS[self.filter](humless, self.band, self.rate).astype(np.float32)

    def read(
        self, recordings: Iterable[Recording], entry: DatasetEntry, like: Reading, repairs: bool
    ) -> Any:
        from bcirobust.recordings.selection import Needs
        from bcirobust.speller.p300.prepare import read_for

        return read_for(
            Needs(self.channels, repairs), recordings, entry, P300Settings.only(like.settings)
        )

    def description(self) -> dict[str, Any]:
        return super().description() | {"filter": self.filter}


def _moments(signals: Sequence[FloatArray]) -> tuple[FloatArray, FloatArray]:
    """Each channel's mean and deviation, over the trials in which it has no large artefact."""
    means = np.array([signal.mean(axis=1, dtype=float) for signal in signals])
    variances = np.array([signal.var(axis=1, dtype=float) for signal in signals])
    weights = is_usual(variances) * np.array([[signal.shape[1]] for signal in signals])
    mean = np.average(means, axis=0, weights=weights)
    return mean, np.sqrt(np.average(variances + (means - mean) ** 2, axis=0, weights=weights))


def _played_again(recorded: RecordedP300, n_flashes: int) -> tuple[IntArray, IntArray]:
    """Onsets and codes (trials, flashes), with each character repeated until it has so many."""
    own_flashes = recorded.rounds[:, None] * len(recorded.lit)
    passes, flashes = np.divmod(np.arange(n_flashes), own_flashes)
    onsets = np.take_along_axis(recorded.onsets, flashes, 1) + passes * recorded.lengths[:, None]
    return onsets.astype(int), np.take_along_axis(recorded.codes, flashes, 1)
