"""From a speller's recorded trials to what its victim sees. All of it is learnt in training."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from bcirobust.errors import InputError
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.reading import Reading
from bcirobust.speller.recorded import RecordedSpeller
from bcirobust.speller.speller import Speller

if TYPE_CHECKING:
    from bcirobust.recordings.recording import Recording


@dataclass(frozen=True)
class SpellerFrontEnd(ABC):
    """Its fields are plain values."""

    channels: tuple[str, ...]
    rate: float
    unit: str
    window_samples: int
    band: tuple[float, float]
    notches: tuple[float, ...]
    scale: list[float]
    """What each channel is divided by."""

    speller: ClassVar[type[Speller[Any]]]

    @classmethod
    @abstractmethod
    def fit(cls, train: Any, channels: Sequence[str], settings: Any) -> Self: ...

    @abstractmethod
    def __call__(self, recorded: Any) -> Any:
        """The trials for a victim."""

    @abstractmethod
    def read(
        self, recordings: Iterable[Recording], entry: DatasetEntry, like: Reading, repairs: bool
    ) -> Any:
        """All sound trials of new recordings. A decoder that `repairs` channels also gets
        others."""

    def description(self) -> dict[str, Any]:
        return {
            "n_channels": len(self.channels),
            "low_hz": self.band[0],
            "high_hz": self.band[1],
            "notches_hz": " ".join(f"{line:g}" for line in self.notches),
            "filter": "zero_phase",
        }

    def _shared(self, recorded: RecordedSpeller) -> dict[str, Any]:
        """The fields of `SpellerTrials`, but for the signals."""
        if (recorded.rate, recorded.window_samples) != (self.rate, self.window_samples):
            raise InputError(
                f"the decoder was fitted on windows of {self.window_samples} samples at "
                f"{self.rate:g} Hz, and these have {recorded.window_samples} at "
                f"{recorded.rate:g} Hz"
            )
        return {
            "labels": recorded.labels,
            "characters": recorded.classes,
            "n_columns": recorded.n_columns,
            "channels": self.channels,
            "rate": self.rate,
            "band": self.band,
            "notches": self.notches,
            "scale": np.array(self.scale),
            "unit": self.unit,
        }
