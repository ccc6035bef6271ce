"""The SSVEP front end: a filter for the window, and one scale for all channels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError, listed
from bcirobust.filters import band_pass_matrix
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.reading import Reading
from bcirobust.settings import SsvepSettings
from bcirobust.speller.front_end import SpellerFrontEnd
from bcirobust.speller.passband import Passband
from bcirobust.speller.recorded import RecordedSsvep
from bcirobust.speller.ssvep.speller import SsvepSpeller
from bcirobust.speller.trials import SsvepTrials
from bcirobust.typical import typical

if TYPE_CHECKING:
    from bcirobust.recordings.recording import Recording


@dataclass(frozen=True)
class SsvepFrontEnd(SpellerFrontEnd):
    targets: dict[str, float]
    """Each key's frequency."""

    speller = SsvepSpeller

    @classmethod
    def fit(cls, train: RecordedSsvep, channels: Sequence[str], settings: SsvepSettings) -> Self:
        flicker, length = _centred(train, channels, train.unit), train.window_samples
        passband = Passband.of(
            list(flicker),
            train.rate,
            settings.band,
            settings.mains,
            settings.trim_band,
            list(train.frequencies),
        )
        matrix = band_pass_matrix(length, passband.band, train.rate, passband.notches)
        scale = typical((flicker[..., :length] @ matrix).var(axis=(1, 2))) ** 0.5
        return cls(
            tuple(channels),
            train.rate,
            train.unit,
            length,
            passband.band,
            passband.notches,
            scale=[scale] * len(channels),
            targets=_targets(train),
        )

    def __call__(self, recorded: RecordedSsvep) -> SsvepTrials:
        if list(_targets(recorded).items()) != list(self.targets.items()):
            raise InputError(
                f"the decoder's keys are {_listed(self.targets)}, but these trials have "
                f"{_listed(_targets(recorded))}"
            )
        return SsvepTrials(
            **self._shared(recorded),
            signals=(_centred(recorded, self.channels, self.unit) / self.scale[0]).astype(
                np.float32
            ),
            frequencies=recorded.frequencies,
            passband=band_pass_matrix(self.window_samples, self.band, self.rate, self.notches),
            seconds=recorded.seconds,
        )

    def read(
        self, recordings: Iterable[Recording], entry: DatasetEntry, like: Reading, repairs: bool
    ) -> Any:
        from bcirobust.recordings.selection import Needs
        from bcirobust.speller.ssvep.prepare import read_for

        settings = SsvepSettings.only(like.settings)
        return read_for(Needs(self.channels, repairs), self.targets, recordings, entry, settings)


def _centred(recorded: RecordedSsvep, channels: Sequence[str], unit: str) -> FloatArray:
    """The filter removes an offset anyway; gone now, it costs float32 no precision."""
    shortest = recorded.lengths.min()
    signals = np.array([signal[:, :shortest] for signal in recorded.on(channels, unit)])
    return signals - signals[..., : recorded.window_samples].mean(axis=2, keepdims=True)


def _targets(recorded: RecordedSsvep) -> dict[str, float]:
    return dict(zip(recorded.classes, recorded.frequencies.tolist(), strict=True))


def _listed(targets: dict[str, float]) -> str:
    return listed((f"{key} at {hertz:g} Hz" for key, hertz in targets.items()), 8)
