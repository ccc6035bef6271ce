"""Channels that hold no EEG: through a run, or in single trials."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Self

import numpy as np

from bcirobust.arrays import BoolArray, TextArray
from bcirobust.errors import InputError
from bcirobust.recordings.cuts import Cut
from bcirobust.recordings.trials import WRONG_UNIT

# A channel's deviation, as a multiple of the median channel's, outside which it holds no EEG.
FLAT, HUGE = 1e-4, 100.0
FEWEST_TRIALS = 3
"""That a run needs for a verdict on its channels."""

PLAUSIBLE_VOLTS = (1e-8, 0.05)

_NAN, _FLAT, _MISSING = "has NaN samples", "is flat", "is missing"
_HUGE = f"varies over {HUGE:g} times as much as the others"
_MARKED = "is marked bad"


@dataclass(frozen=True)
class Health:
    cuts: Sequence[Cut]
    channels: tuple[str, ...]
    """Of all runs, sorted by name."""
    faults: TextArray
    """(cuts, channels): what is wrong there; empty where nothing is."""
    is_lasting: BoolArray
    """(cuts, channels): whether that is the channel's fault, rather than the trial's."""

    @classmethod
    def of(cls, cuts: Sequence[Cut]) -> Self:
        """A fault lasts if it is in most trials of a run, or of all runs."""
        channels = tuple(sorted({name for cut in cuts for name in cut.run.channels}))
        faults = np.array([_faults(cut, channels) for cut in cuts])
        is_faulty = faults != ""
        # Where all channels fail together, the recording has a gap, and none is to blame.
        is_telling = np.array([not cut.flaw for cut in cuts]) & ~is_faulty.all(axis=1)
        is_lasting = (faults == _MISSING) | (faults == _MARKED)
        for members in _groups(cuts):
            if (judged := members & is_telling).sum() >= min(FEWEST_TRIALS, is_telling.sum()) > 0:
                is_lasting |= np.outer(judged, is_faulty[judged].mean(axis=0) > 0.5)
        is_lasting |= np.array([np.isin(channels, list(cut.run.marked_bad)) for cut in cuts])
        return cls(cuts, channels, faults, is_lasting & is_faulty & is_telling[:, None])

    def gaps(self) -> list[str]:
        """For each cut, its flaw if a sound channel has a gap in it. An artefact is no flaw."""
        has_gap = np.isin(self.faults, [_NAN, _FLAT]) & ~self.is_lasting
        return [
            self._gap(faults, gaps) if gaps.any() else ""
            for faults, gaps in zip(self.faults, has_gap, strict=True)
        ]

    def _gap(self, faults: TextArray, gaps: BoolArray) -> str:
        first = int(gaps.argmax())
        return f"where {'the signal' if gaps.all() else self.channels[first]} {faults[first]}"

    def usable(
        self, is_training: BoolArray, is_test: BoolArray
    ) -> tuple[tuple[str, ...], list[str]]:
        """The channels to use, and notes on the others.

        A channel that fails in training trials is dropped. One that fails in test trials only is
        refused, because dropping it would let them change what is fitted.
        """
        dropped = self._failures(is_training)
        kept = tuple(name for name in self.channels if name not in dropped)
        notes = [
            f"Channel {name} was dropped: it {fault} in {PurePath(file).name}."
            for name, (fault, file) in dropped.items()
        ]
        if len(kept) < len(self.channels) / 2:
            raise InputError(
                f"{self.cuts[0].run.file}: most channels are unusable. {' '.join(notes[:3])}"
            )
        for name in kept:
            column = self.channels.index(name)
            for trial in np.flatnonzero(is_test & self.is_lasting[:, column]).tolist():
                fault, file = self.faults[trial, column], self.cuts[trial].run.file
                if fault != _MARKED:
                    raise InputError(
                        f"{file}: in the test trials, channel {name} {fault}; list it under "
                        "`exclude_channels`"
                    )
                notes.append(f"Channel {name} is kept, though {PurePath(file).name} marks it bad.")
        return kept, notes

    def tolerating_failures(self) -> Self:
        """As if a flat or wild channel were sound, unless the whole signal is."""
        is_failed = np.isin(self.faults, [_FLAT, _HUGE])
        is_tolerated = is_failed & ~is_failed.all(axis=1, keepdims=True)
        faults = np.where(is_tolerated, "", self.faults)
        return replace(self, faults=faults, is_lasting=self.is_lasting & ~is_tolerated)

    def check(self, needed: Sequence[str]) -> None:
        """A fitted decoder cannot do without any of its channels."""
        for name, (fault, file) in self._failures(np.full(len(self.cuts), True)).items():
            if name in needed and fault != _MARKED:
                raise InputError(f"{file}: channel {name} {fault}, and the decoder needs it")

    def _failures(self, among: BoolArray) -> dict[str, tuple[str, str]]:
        """Each failing channel's first fault and its file."""
        failing = self.is_lasting & among[:, None]
        firsts = {
            column: int(failing[:, column].argmax())
            for column in np.flatnonzero(failing.any(axis=0))
        }
        return {
            self.channels[column]: (str(self.faults[trial, column]), self.cuts[trial].run.file)
            for column, trial in firsts.items()
        }


def unit_notes(cuts: Sequence[Cut], channels: Sequence[str]) -> list[str]:
    """Microvolts that are stored as volts would reach a user's decoder a million times too
    large."""
    run = cuts[0].run
    deviations = [cut.signal(channels).std(axis=1) for cut in cuts[:: len(cuts) // 20 + 1]]
    volts = float(np.median(deviations))
    if run.unit != "V" or PLAUSIBLE_VOLTS[0] < volts < PLAUSIBLE_VOLTS[1]:
        return []
    return [
        f"{PurePath(run.file).name}: its signal varies by {volts:.1g} V, {WRONG_UNIT}. The "
        "built-in "
        "decoders do not mind, but one of your own gets numbers of the wrong size."
    ]


def _groups(cuts: Sequence[Cut]) -> Iterator[BoolArray]:
    """The trials of each run, and those of all runs."""
    runs = np.array([id(cut.run) for cut in cuts])
    yield from (runs == run for run in np.unique(runs))
    yield np.full(len(cuts), True)


def _faults(cut: Cut, channels: Sequence[str]) -> list[str]:
    if cut.flaw:
        return [""] * len(channels)
    own = cut.run.channels
    with np.errstate(invalid="ignore"):
        signal = cut.run.signals[:, cut.start : cut.end]
        deviations = (signal - signal[:, :1]).std(axis=1)
    is_finite = np.isfinite(deviations)
    sound = np.sort(deviations[is_finite & (deviations > 0)])
    typical = sound[len(sound) // 2] if len(sound) else 0
    verdicts = {
        _NAN: ~is_finite,
        _FLAT: deviations <= FLAT * typical,
        _HUGE: deviations > HUGE * typical,
        _MARKED: np.isin(own, list(cut.run.marked_bad)),
    }
    found = dict(zip(own, np.select(list(verdicts.values()), list(verdicts), ""), strict=True))
    return [found.get(name, _MISSING) for name in channels]
