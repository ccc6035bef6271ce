"""Trials as they were recorded: checked and cut, but unfiltered and in physical units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from bcirobust.arrays import BoolArray, FloatArray, IntArray, TextArray
from bcirobust.recordings.reading import Reading

if TYPE_CHECKING:
    from bcirobust.recordings.selection import Selection

UNKNOWN = -1
"""The label of a trial whose class is not known."""
UNNAMED = "unnamed-"
"""Begins the name of a person whom the caller has not named."""
DIGESTED = 32
_VOLTS = {"V": 1, "mV": 1e-3, "µV": 1e-6, "uV": 1e-6}


def unit_factor(source: str, target: str) -> float:
    """What turns numbers in one unit into the other; 1 where either is not a voltage."""
    return _VOLTS[source] / _VOLTS[target] if {source, target} <= _VOLTS.keys() else 1.0


@dataclass(frozen=True, repr=False)
class Recorded:
    """One person's trials. Every decoder applies its own front end to them."""

    signals: FloatArray
    """(trials, channels, samples) in `unit`, padded with zeros to the longest."""
    lengths: IntArray
    """(trials,): how many samples of each signal were recorded."""
    labels: IntArray
    """Indices into `classes`."""
    files: TextArray
    cue_seconds: FloatArray
    """When each trial's cue came in its file."""
    classes: tuple[str, ...]
    """For a speller, its keys row by row."""
    channels: tuple[str, ...]
    """In the recording's order."""
    rate: float
    unit: str
    subject: str
    reading: Reading
    notes: tuple[str, ...]
    """What was left out of the person's recordings, and why."""

    paradigm: ClassVar[str]
    PER_TRIAL: ClassVar[tuple[str, ...]] = ("signals", "lengths", "labels", "files", "cue_seconds")

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return (
            f"<{len(self)} {self.paradigm} trials of subject {self.subject}: {len(self.classes)} "
            f"classes, {len(self.channels)} channels, {self.rate:g} Hz, {len(self.notes)} notes>"
        )

    def take(self, which: BoolArray | IntArray | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[which] for name in self.PER_TRIAL})

    def digests(self) -> set[str]:
        """One for each trial, by which it is known again under another split."""
        row = int(np.argmin(self.channels))
        recorded = (signal[row][signal[row] != 0] for signal in self.signals)
        return {sha256(self._telling(own).tobytes()).hexdigest()[:12] for own in recorded}

    @staticmethod
    def _telling(samples: FloatArray) -> FloatArray:
        """Those that do not depend on the split."""
        return samples[:DIGESTED]

    def named(self, labels: IntArray) -> Any:
        """The classes of such labels, as a column of text."""
        return pd.array(np.array([*self.classes, None], object)[labels], "str")


def shared_fields(
    selection: "Selection[Any]", classes: Sequence[str], subject: str, reading: Reading
) -> dict[str, Any]:
    """The fields of `Recorded` for the selected cuts, but for their signals."""
    cuts, first = selection.cuts, selection.cuts[0].run
    label_of = {name: label for label, name in enumerate(classes)}
    return {
        "labels": np.array([label_of.get(cut.label, UNKNOWN) for cut in cuts]),
        "files": np.array([PurePath(cut.run.file).name for cut in cuts]),
        "cue_seconds": np.array([(cut.onset + cut.shift) / first.rate for cut in cuts]),
        "classes": tuple(classes),
        "channels": selection.channels,
        "rate": first.rate,
        "unit": first.unit,
        "subject": subject,
        "reading": reading,
        "notes": selection.notes,
    }


def padded(arrays: Sequence[np.ndarray], dtype: Any = None) -> np.ndarray:
    """The arrays in a stack, each followed by zeros along its last axis."""
    longest = max(array.shape[-1] for array in arrays)
    stack = np.zeros((len(arrays), *arrays[0].shape[:-1], longest), dtype or arrays[0].dtype)
    for row, array in zip(stack, arrays, strict=True):
        row[..., : array.shape[-1]] = array
    return stack
