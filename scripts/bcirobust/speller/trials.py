"""A speller's trials, one per character that the user attended to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from bcirobust.arrays import BoolArray, FloatArray, IntArray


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
    scale: FloatArray
    """(channels,): the training trials' deviation, in the recording's `unit`."""
    unit: str

    PER_TRIAL: ClassVar[tuple[str, ...]] = ("signals", "labels")

    def __len__(self) -> int:
        return len(self.labels)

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

    PER_TRIAL = (*SpellerTrials.PER_TRIAL, "onsets", "codes", "rounds")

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
    def is_recorded(self) -> BoolArray:
        """(trials, flashes): false where a short trial has started over."""
        return np.arange(self.codes.shape[1]) < self.rounds[:, None] * self.n_codes

    def recorded_epochs(self) -> Iterator[FloatArray]:
        """Each trial's epochs, each once. Together they line up with `recorded_targets`."""
        for trial, rounds in enumerate(self.rounds):
            yield self.epochs(trial)[: rounds * self.n_codes]

    @property
    def recorded_targets(self) -> BoolArray:
        return self.is_target[self.is_recorded]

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

    @property
    def window_samples(self) -> int:
        return len(self.passband)

    @property
    def windows(self) -> FloatArray:
        return self.signals[..., : self.window_samples]

    def sliding(self, steps_per_window: int) -> Self:
        """Every trial cut into overlapping windows, which are then trials of their own."""
        step = self.window_samples // steps_per_window
        views = np.lib.stride_tricks.sliding_window_view(self.signals, self.window_samples, 2)
        windows = views[:, :, ::step].swapaxes(1, 2)
        labels = self.labels.repeat(windows.shape[1])
        return replace(self, signals=np.concatenate(windows), labels=labels)
