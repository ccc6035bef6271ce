"""A speller's trials as a victim sees them, after the front end. One for each character."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from bcirobust.arrays import BoolArray, FloatArray, IntArray
from bcirobust.chance import commonest_share

PLAUSIBLE_MICROVOLTS = (0.1, 1000)
WILD_DEVIATIONS, RINGING_SECONDS = 25, 3
"""Further out than a blink goes, and how long the high-pass filter rings around such a pop."""


@dataclass(frozen=True)
class SpellerTrials:
    signals: FloatArray
    """(trials, channels, samples), in units of `scale`."""
    labels: IntArray
    """The index of the user's character."""
    characters: tuple[str, ...]
    """The keyboard, row by row."""
    n_columns: int
    channels: tuple[str, ...]
    rate: float
    band: tuple[float, ...]
    notches: tuple[float, ...]
    """The mains lines that are taken out, in Hz."""
    scale: FloatArray
    """(channels,): the training trials' deviation, in the recording's `unit`."""
    unit: str
    mean: FloatArray | float = field(default=0.0, kw_only=True)
    """(channels,): what was subtracted first, in that unit."""

    paradigm: ClassVar[str]
    PER_TRIAL: ClassVar[tuple[str, ...]] = ("signals", "labels")

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def window_samples(self) -> int:
        """Of what a victim sees at once: a flash's epoch, or an SSVEP window."""
        raise NotImplementedError

    def labelled_windows(self) -> tuple[FloatArray, IntArray]:
        """All that a victim sees, band-passed, and the class of each."""
        raise NotImplementedError

    def training_windows(self) -> tuple[FloatArray, IntArray]:
        """Those of them that it learns from."""
        return self.labelled_windows()

    @property
    def window_classes(self) -> tuple[str, ...]:
        return self.characters

    @property
    def microvolts(self) -> FloatArray | None:
        """`scale` in µV. None if the unit is unknown, or if no EEG could be of that size in it."""
        scale = self.scale * {"V": 1e6, "µV": 1}.get(self.unit, np.nan)
        return (
            scale if PLAUSIBLE_MICROVOLTS[0] < np.median(scale) < PLAUSIBLE_MICROVOLTS[1] else None
        )

    def chance(self, labels: IntArray) -> float:
        """The score of guessing, on trials of these characters."""
        return commonest_share(labels)

    def telling(self, labels: IntArray) -> BoolArray:
        """Which of these trials can show that a victim does better than guess."""
        return np.full(len(labels), True)

    def take(self, which: BoolArray | IntArray | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[which] for name in self.PER_TRIAL})


@dataclass(frozen=True)
class P300Trials(SpellerTrials):
    """Band-passed and z-scored. A trial starts on its first flash, and is zero past its end.

    All trials have as many flashes as the longest: one of fewer `rounds` starts over after them.
    """

    onsets: IntArray
    """(trials, flashes), in samples."""
    codes: IntArray
    """(trials, flashes): the group of keys that is lit. In a matrix, rows from 0, then columns."""
    rounds: IntArray
    """(trials,): how many each really has."""
    lit: BoolArray
    """(codes, characters): whether a flash of that code lights the key."""
    code_names: tuple[str, ...]
    epoch_samples: int
    repeats: tuple[int, ...]
    """The numbers of rounds after which a character is read out."""

    paradigm = "p300"
    PER_TRIAL = (*SpellerTrials.PER_TRIAL, "onsets", "codes", "rounds")

    @property
    def window_samples(self) -> int:
        return self.epoch_samples

    def labelled_windows(self) -> tuple[FloatArray, IntArray]:
        own = [self.epochs(trial)[kept] for trial, kept in enumerate(self.is_recorded)]
        return np.concatenate(own), self.is_target[self.is_recorded].astype(int)

    def training_windows(self) -> tuple[FloatArray, IntArray]:
        return np.concatenate(list(self.sound_epochs())), self.sound_targets.astype(int)

    @property
    def window_classes(self) -> tuple[str, ...]:
        return "nontarget", "target"

    @property
    def n_codes(self) -> int:
        """Flashes in a round."""
        return len(self.lit)

    @property
    def interval(self) -> float:
        """Samples from one flash to the next."""
        return float(np.median(np.diff(self.onsets)))

    @property
    def is_target(self) -> BoolArray:
        """(trials, flashes): whether the flash shows the user's character."""
        return self.lit[self.codes, self.labels[:, None]]

    @property
    def character_codes(self) -> IntArray:
        """(characters, 2): in a matrix, the codes of each character's row and column."""
        return np.nonzero(self.lit.T)[1].reshape(len(self.characters), -1)

    @property
    def is_recorded(self) -> BoolArray:
        """(trials, flashes): false where a short trial has started over."""
        return np.arange(self.codes.shape[1]) < self.rounds[:, None] * self.n_codes

    @cached_property
    def is_sound(self) -> BoolArray:
        """(trials, flashes): whether to learn from the flash. Not where it is a repetition, nor
        where a pop would swamp all other epochs."""
        is_recorded = self.is_recorded
        is_wild = [np.abs(signal).max(axis=0) > WILD_DEVIATIONS for signal in self.signals]
        n_wild = np.pad(np.cumsum(is_wild, axis=1), ((0, 0), (1, 0)))
        ringing = round(RINGING_SECONDS * self.rate)
        edges = self.onsets - ringing, self.onsets + self.epoch_samples + ringing
        before, after = (
            np.take_along_axis(n_wild, edge.clip(0, n_wild.shape[1] - 1), 1) for edge in edges
        )
        is_sound = is_recorded & (before == after)
        return is_sound if is_sound.sum() > is_recorded.sum() / 2 else is_recorded

    def sound_epochs(self) -> Iterator[FloatArray]:
        """Trial by trial. Together they line up with `sound_targets`."""
        return (self.epochs(trial)[own] for trial, own in enumerate(self.is_sound) if own.any())

    @property
    def sound_targets(self) -> BoolArray:
        return self.is_target[self.is_sound]

    def chance(self, labels: IntArray) -> float:
        """Flashes come in random order, so a victim cannot lean towards a common character."""
        return 1 / len(self.characters)

    def telling(self, labels: IntArray) -> BoolArray:
        """The diagonal of a square matrix is spelled right even with rows taken for columns."""
        row, column = np.divmod(labels, self.n_columns)
        is_square = len(self.characters) == self.n_columns**2 and self.n_codes == 2 * self.n_columns
        return row != column if is_square and (row != column).any() else super().telling(labels)

    def epochs(self, trial: int) -> FloatArray:
        """(flashes, channels, epoch_samples)."""
        windows = np.lib.stride_tricks.sliding_window_view(
            self.signals[trial], self.epoch_samples, 1
        )
        return windows.swapaxes(0, 1)[self.onsets[trial]]


@dataclass(frozen=True)
class SsvepTrials(SpellerTrials):
    """Unfiltered, since a template is added before the victim's filter.

    The victim sees the first `window_samples`. Calibration trials go on to the end of the flicker.
    """

    frequencies: FloatArray
    """(characters,), in Hz."""
    passband: FloatArray
    """(window_samples, window_samples): the victim's filter, as `windows @ passband`."""
    seconds: float
    """From flicker onset to the end of the window: the time that a character takes."""

    paradigm = "ssvep"

    @property
    def window_samples(self) -> int:
        return len(self.passband)

    @property
    def windows(self) -> FloatArray:
        return self.signals[..., : self.window_samples]

    def labelled_windows(self) -> tuple[FloatArray, IntArray]:
        return (self.windows @ self.passband).astype(np.float32), self.labels

    def sliding(self, steps_per_window: int) -> Self:
        """Every trial cut into overlapping windows, which are then trials of their own."""
        step = self.window_samples // steps_per_window
        views = np.lib.stride_tricks.sliding_window_view(self.signals, self.window_samples, 2)
        windows = views[:, :, ::step].swapaxes(1, 2)
        labels = self.labels.repeat(windows.shape[1])
        return replace(self, signals=np.concatenate(windows), labels=labels)
