"""Trials as they were recorded: checked and cut, but unfiltered and in physical units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from bcirobust.arrays import BoolArray, FloatArray, IntArray, TextArray
from bcirobust.recordings.reading import Reading

if TYPE_CHECKING:
    from bcirobust.recordings.cuts import Cut
    from bcirobust.recordings.selection import Selection

UNKNOWN = -1
"""The label of a trial whose class is not known."""
WRONG_UNIT = "which no EEG does, so its unit is wrong"
UNNAMED = "unnamed-"
"""Begins the name of a person whom the caller has not named."""
DIGESTED = 32
TAIL_SECONDS = 0.15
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
    tails: FloatArray
    """(trials, channels, samples): what was recorded just after each; NaN where nothing sound
    was."""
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
    PER_TRIAL: ClassVar[tuple[str, ...]] = (
        "signals",
        "lengths",
        "tails",
        "labels",
        "files",
        "cue_seconds",
    )

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return (
            f"<{len(self)} {self.paradigm} trials of subject {self.subject}: {len(self.classes)} "
            f"classes, {len(self.channels)} channels, {self.rate:g} Hz, {len(self.notes)} notes>"
        )

    def take(self, which: BoolArray | IntArray | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[which] for name in self.PER_TRIAL})

    def first_seconds(self, seconds: float) -> Self:
        """The fewest trials that hold so much signal, or else all."""
        return self.take(slice(np.searchsorted(self.lengths.cumsum(), seconds * self.rate) + 1))

    @property
    def microvolt(self) -> float | None:
        """In its unit. None if that is unknown, or if no EEG could be of this size in it."""
        if self.unit not in _VOLTS or any(WRONG_UNIT in note for note in self.notes):
            return None
        return unit_factor("µV", self.unit)

    @property
    def is_average_referenced(self) -> bool:
        """Whether its channels add up to nothing, as the first trial shows."""
        changes = np.diff(self.signals[0, :, self.span(0)].astype(float))
        return len(self.channels) > 1 and bool(changes.mean(axis=0).std() < 1e-3 * changes.std())

    def span(self, trial: int) -> slice:
        """The samples of a trial's signal that are no padding."""
        return slice(0, self.lengths[trial])

    def changed(self, change: Callable[[int, FloatArray], FloatArray]) -> Self:
        """With each trial's (channels, samples) through a function of its index and a copy."""
        signals = np.zeros_like(self.signals)
        for trial in range(len(self)):
            own = self.signals[trial, :, self.span(trial)].astype(float)
            signals[trial, :, self.span(trial)] = change(trial, own)
        return replace(self, signals=signals)

    def marked_late(self, delays: Callable[[int, int], IntArray]) -> Self:
        """As if its markers had come so many samples late, by a trial's index and number of
        them."""

        def later(trial: int, signal: FloatArray) -> FloatArray:
            (delay,) = delays(trial, 1)
            return np.hstack([signal, self.tails[trial, :, :delay]])[:, delay:]

        return self.changed(later)

    def digests(self) -> set[str]:
        """One for each trial, by which it is known again under another split."""
        row = int(np.argmin(self.channels))
        recorded = (self.signals[trial, row, self.span(trial)] for trial in range(len(self)))
        return {sha256(self._telling(own).tobytes()).hexdigest()[:12] for own in recorded}

    @staticmethod
    def _telling(samples: FloatArray) -> FloatArray:
        """Those that do not depend on the split."""
        return samples[:DIGESTED]

    def named(self, labels: IntArray) -> Any:
        """The classes of such labels, as a column of text."""
        return pd.array(np.array([*self.classes, None], object)[labels], "str")


def shared_fields(
    selection: Selection[Any], classes: Sequence[str], subject: str, reading: Reading
) -> dict[str, Any]:
    """The fields of `Recorded` for the selected cuts, but for their signals."""
    cuts, first = selection.cuts, selection.cuts[0].run
    label_of = {name: label for label, name in enumerate(classes)}
    return {
        "tails": np.array([_tail(cut, selection.channels) for cut in cuts], np.float32),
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


def _tail(cut: Cut, channels: Sequence[str]) -> FloatArray:
    tail = np.full((len(channels), round(TAIL_SECONDS * cut.run.rate)), np.nan)
    _, end = cut.finite_between(channels, cut.start, cut.end + tail.shape[1])
    tail[:, : end - cut.end] = cut.signal(channels, cut.end, end)
    return tail


def padded(arrays: Sequence[np.ndarray], dtype: Any = None) -> np.ndarray:
    """The arrays in a stack, each followed by zeros along its last axis."""
    longest = max(array.shape[-1] for array in arrays)
    stack = np.zeros((len(arrays), *arrays[0].shape[:-1], longest), dtype or arrays[0].dtype)
    for row, array in zip(stack, arrays, strict=True):
        row[..., : array.shape[-1]] = array
    return stack
