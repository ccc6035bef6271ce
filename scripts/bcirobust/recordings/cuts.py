"""A cue's stretch of a run, before it is known whether it makes a trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError
from bcirobust.recordings.run import Run

AT_ONCE_SECONDS = 0.25
"""No one is given two different cues within this time."""


@dataclass(frozen=True, eq=False)
class Cut:
    run: Run
    label: str
    """The class or character; empty where it is unknown."""
    cue: int
    """Its index among the run's cues; of a P300 character, its first flash's."""
    start: int
    end: int
    flaw: str = ""
    """Why it is left out, if so."""
    is_stray: bool = False
    """Whether it never was a trial, so that it must not move the split."""

    @property
    def onset(self) -> int:
        return int(self.run.cues.onsets[self.cue])

    @property
    def shift(self) -> int:
        """From its samples in the run to those of the original recording."""
        return int(self.run.layout.shifts[self.cue]) if self.run.layout else 0

    def left_out(self, flaw: str) -> Self:
        """The first flaw that is found stands."""
        return self if self.flaw or not flaw else replace(self, flaw=flaw)

    def ending_by(self, sample: int) -> Self:
        """A trial that cannot be shortened is left out."""
        return self.left_out("overlapping a test trial")

    def signal(
        self, channels: Sequence[str], start: int | None = None, end: int | None = None
    ) -> FloatArray:
        """(channels, samples) of the trial, or between other samples of its run."""
        rows = [self.run.channels.index(name) for name in channels]
        return self.run.signals[rows, self.start if start is None else start : end or self.end]

    def finite_between(self, channels: Sequence[str], first: int, last: int) -> tuple[int, int]:
        """How much of the signal from `first` to `last` adjoins the trial and is sound."""
        spans = np.array(
            [(first, last), self.run.span(self.cue), self.run.sound_around(self.start, self.end)]
        )
        first, last = min(spans[:, 0].max(), self.start), max(spans[:, 1].min(), self.end)
        broken = first + np.flatnonzero(
            ~np.isfinite(self.signal(channels, first, last)).all(axis=0)
        )
        return max([first, *(broken[broken < self.start] + 1)]), min(
            [last, *broken[broken >= self.end]]
        )


def cut_windows(run: Run, labels: Mapping[str, str], delay: int, length: int) -> list[Cut]:
    """For each cue, the `length` samples that start `delay` samples after it."""
    cuts = []
    for cue, (onset, name) in enumerate(zip(run.cues.onsets, run.cues.names, strict=True)):
        (first, last), start = run.span(cue), onset + delay
        if run.layout and not first <= start <= last - length:
            span = f"{(first - onset) / run.rate:g} to {(last - onset) / run.rate:g} s"
            window = f"{delay / run.rate:.3g} to {(delay + length) / run.rate:.3g} s"
            raise InputError(
                f"{run.file}: its epochs span {span}, which does not hold the `window` of {window}"
            )
        cut = Cut(run, labels[name], cue, start, start + length)
        cuts.append(cut.left_out(run.flaw(start if run.layout else onset, cut.start, cut.end)))
    return _spaced(cuts, length, run.rate)


def _spaced(cuts: list[Cut], length: int, rate: float) -> list[Cut]:
    """Without the cues that come before the trial of the one before can have ended.

    A repeat of a cue is no new trial. Another cue cuts the trial short, and where the two come at
    once, neither can be believed.
    """
    if len(cuts) < 2:
        return cuts
    times = [cut.onset + cut.shift for cut in cuts]
    usual_gap = np.median([later - earlier for earlier, later in pairwise(times)])
    soonest, previous = np.clip(0.75 * usual_gap, length / 2, length), 0
    for index in range(1, len(cuts)):
        gap = times[index] - times[previous]
        if gap < soonest and cuts[index].label == cuts[previous].label:
            cuts[index] = replace(cuts[index], flaw="repeating the cue before", is_stray=True)
            continue
        if gap < min(soonest, AT_ONCE_SECONDS * rate):
            cuts[previous] = cuts[previous].left_out("at once with a different cue")
            cuts[index] = replace(cuts[index], flaw="at once with a different cue", is_stray=True)
        elif gap < soonest:
            cuts[previous] = cuts[previous].left_out("with the next cue inside its `window`")
        previous = index
    return cuts
