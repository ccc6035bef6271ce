"""A speller's trials as they were recorded. One for each character that the user attended to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from bcirobust.arrays import BoolArray, FloatArray, IntArray
from bcirobust.channels import rows_of
from bcirobust.errors import InputError
from bcirobust.recordings.trials import Recorded, padded, unit_factor


@dataclass(frozen=True, repr=False)
class RecordedSpeller(Recorded):
    n_columns: int
    window_samples: int
    """Of what a victim sees at once: a flash's epoch, or an SSVEP window."""

    LAYOUT: ClassVar[tuple[str, ...]] = ("rate", "window_samples", "classes")
    """What people must share to be decoded alike."""

    def on(self, channels: Sequence[str], unit: str) -> list[FloatArray]:
        """Each trial's (channels, samples), without its padding."""
        rows, factor = rows_of(channels, self.channels), unit_factor(self.unit, unit)
        return [
            signal[rows, :length] * signal.dtype.type(factor)
            for signal, length in zip(self.signals, self.lengths, strict=True)
        ]

    @classmethod
    def join(cls, people: Sequence[Self]) -> Self:
        """Several people's trials, on the channels that they share."""
        first, *others = people
        if not others:
            return first
        for name in cls.LAYOUT:
            if not all(np.array_equal(getattr(first, name), getattr(o, name)) for o in others):
                raise InputError(f"these people's trials differ in their {name.replace('_', ' ')}")
        channels = tuple(name for name in first.channels if all(name in o.channels for o in others))
        if not channels:
            raise InputError("these people's trials share no channel")
        rows = {name: [getattr(person, name) for person in people] for name in cls.PER_TRIAL}
        rows["signals"] = [person.on(channels, first.unit) for person in people]
        rows["tails"] = [person.tails[:, rows_of(channels, person.channels)] for person in people]
        joined: dict[str, Any] = {name: _in_a_row(parts) for name, parts in rows.items()}
        return replace(first, channels=channels, **joined)


def _in_a_row(parts: Sequence[Any]) -> np.ndarray:
    rows = [row for part in parts for row in part]
    return padded(rows) if np.ndim(rows[0]) else np.array(rows)


@dataclass(frozen=True, repr=False)
class RecordedP300(RecordedSpeller):
    """A trial runs from its first flash to the end of its last flash's epoch."""

    onsets: IntArray
    """(trials, flashes), in samples, and padded with zeros as `codes` are."""
    codes: IntArray
    """(trials, flashes): the group of keys that is lit."""
    rounds: IntArray
    lit: BoolArray
    """(codes, characters): whether a flash of that code lights the key."""
    code_names: tuple[str, ...]
    repeats: tuple[int, ...]
    """The numbers of rounds after which a character is to be read out."""

    paradigm = "p300"
    PER_TRIAL = (*Recorded.PER_TRIAL, "onsets", "codes", "rounds")
    LAYOUT = (*RecordedSpeller.LAYOUT, "lit")

    def marked_late(self, delays: Callable[[int, int], IntArray]) -> Self:
        """Each flash has a marker, and a delay, of its own. A trial starts with its first
        marker."""
        signals, onsets = [], np.zeros_like(self.onsets)
        for trial, signal in enumerate(self.on(self.channels, self.unit)):
            n_flashes = self.rounds[trial] * len(self.lit)
            marked = np.maximum.accumulate(
                self.onsets[trial, :n_flashes] + delays(trial, n_flashes)
            )
            longer = np.hstack([signal, self.tails[trial]])
            signals.append(longer[:, marked[0] : marked[-1] + self.window_samples])
            onsets[trial, :n_flashes] = marked - marked[0]
        lengths = np.array([signal.shape[1] for signal in signals])
        return replace(self, signals=padded(signals), lengths=lengths, onsets=onsets)


@dataclass(frozen=True, repr=False)
class RecordedSsvep(RecordedSpeller):
    """A trial starts with its window. A calibration trial goes on to the end of the flicker."""

    frequencies: FloatArray
    """(characters,), in Hz."""
    seconds: float
    """From flicker onset to the end of the window: the time that a character takes."""

    paradigm = "ssvep"
    LAYOUT = (*RecordedSpeller.LAYOUT, "frequencies")


RECORDED: dict[str, type[RecordedSpeller]] = {"p300": RecordedP300, "ssvep": RecordedSsvep}
