"""The one place where cues become trials: distinct, whole, split, and accounted for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import PurePath
from typing import Self

import numpy as np

from bcirobust.arrays import BoolArray
from bcirobust.channels import rows_of
from bcirobust.errors import InputError, listed
from bcirobust.recordings import split
from bcirobust.recordings.cuts import Cut
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.health import Health, unit_notes
from bcirobust.recordings.receipt import Count, Receipt
from bcirobust.recordings.run import Run
from bcirobust.recordings.signatures import Signatures, check_distinct

PARTS = {False: "train", True: "test"}


@dataclass(frozen=True)
class Selection[AnyCut: Cut]:
    cuts: list[AnyCut]
    """Those that make trials."""
    is_test: BoolArray
    channels: tuple[str, ...]
    """In the recording's order."""
    notes: tuple[str, ...]

    def part(self, test: bool) -> Self:
        members = self.is_test == test
        return replace(self, cuts=list(compress(self.cuts, members)), is_test=self.is_test[members])


def select[AnyCut: Cut](
    runs: Sequence[Run],
    cuts: Sequence[AnyCut],
    entry: DatasetEntry,
    *,
    classes: Sequence[str] = (),
    calibration_blocks: int | None = None,
) -> tuple[Selection[AnyCut], Receipt]:
    """Each of the `classes` has to be in both parts.

    With `calibration_blocks`, an entry that names no split is split after so many blocks.
    """
    _check_for_cues(runs, cuts)
    by_blocks = calibration_blocks is not None and not entry.has_split
    notes = [note for run in runs for note in run.notes]
    if classes and not by_blocks:
        cuts, sorted_runs = split.interleaved(cuts)
        notes += sorted_runs
    health = Health.of(cuts)
    cuts = [cut.left_out(gap) for cut, gap in zip(cuts, health.gaps(), strict=True)]
    if calibration_blocks is not None and by_blocks:
        is_test = split.after_blocks(cuts, calibration_blocks)
    else:
        is_test = split.for_testing(runs, cuts, entry)
    cuts = _apart(cuts, is_test)
    is_used = np.array([not cut.flaw for cut in cuts])
    cure = "lower `calibration_blocks`" if by_blocks else "choose another split"
    _check_parts(cuts, is_test, classes, cure)
    channels, channel_notes = health.usable(is_used & ~is_test, is_used & is_test)
    used = list(compress(cuts, is_used))
    signatures = Signatures.of(used, channels)
    check_distinct([signatures])
    notes = [*channel_notes, *notes, *_left_out(cuts), *_other_events(runs, entry)]
    notes += unit_notes(used, channels)
    if not entry.has_split and not by_blocks:
        tested = listed(PurePath(cut.run.file).name for cut in compress(cuts, is_test))
        notes.append(
            f"By the default split, the test trials are the last {np.sum(is_used & is_test)}, "
            f"in {tested}."
        )
    channels = tuple(name for name in used[0].run.channels if name in channels)
    receipt = Receipt(
        channels=channels,
        sessions=tuple(dict.fromkeys(run.session for run in runs)),
        runs=tuple(dict.fromkeys(run.run for run in runs)),
        counts=tuple(_counts(cuts, is_test)),
        notes=tuple(dict.fromkeys(notes)),
        dropped=tuple(name for name in health.channels if name not in channels),
        signatures=signatures,
    )
    return Selection(used, is_test[is_used], channels, receipt.notes), receipt


@dataclass(frozen=True)
class Needs:
    """What a fitted decoder asks of new recordings."""

    channels: Sequence[str]
    repairs: bool
    """Whether it has a guard, and so can do with channels that are flat or wild."""


def select_for[AnyCut: Cut](
    needs: Needs, runs: Sequence[Run], cuts: Sequence[AnyCut], entry: DatasetEntry
) -> Selection[AnyCut]:
    """Every sound trial, for a fitted decoder."""
    _check_for_cues(runs, cuts)
    for run in runs:
        try:
            rows_of(needs.channels, run.channels)
        except InputError as error:
            raise InputError(f"{run.file}: {error}") from None
    names = tuple(runs[0].channels[row] for row in rows_of(needs.channels, runs[0].channels))
    cuts, notes = split.interleaved(cuts) if entry.paradigm == "imagery" else (cuts, [])
    health = Health.of(cuts)
    health = health.tolerating_failures() if needs.repairs else health
    health.check(names)
    cuts = [cut.left_out(gap) for cut, gap in zip(cuts, health.gaps(), strict=True)]
    is_used, notes = np.array([not cut.flaw for cut in cuts]), [*notes, *_left_out(cuts)]
    if not is_used.any():
        raise InputError(f"{runs[0].file}: has no sound trial. {' '.join(notes)}")
    is_test = split.as_before(runs, cuts, entry)
    used = list(compress(cuts, is_used))
    return Selection(used, is_test[is_used], names, (*notes, *unit_notes(used, names)))


def _check_for_cues(runs: Sequence[Run], cuts: Sequence[Cut]) -> None:
    if not cuts:
        raise InputError(f"{runs[0].file}: has no cue. Its events are {runs[0].offered.summary()}")


def _apart[AnyCut: Cut](cuts: Sequence[AnyCut], is_test: BoolArray) -> list[AnyCut]:
    """No training trial keeps a sample of a test trial."""
    tested: dict[Run, list[tuple[int, int]]] = {}
    for cut in compress(cuts, is_test):
        if not cut.flaw:
            tested.setdefault(cut.run, []).append((cut.start + cut.shift, cut.end + cut.shift))

    def shortened(cut: AnyCut) -> AnyCut:
        start, end = cut.start + cut.shift, cut.end + cut.shift
        met = [first for first, last in tested.get(cut.run, ()) if first < end and start < last]
        return cut.ending_by(min(met) - cut.shift) if met else cut

    return [cut if test else shortened(cut) for cut, test in zip(cuts, is_test, strict=True)]


def _check_parts(
    cuts: Sequence[Cut], is_test: BoolArray, classes: Sequence[str], cure: str
) -> None:
    for test, name in ((False, "training"), (True, "test")):
        members = list(compress(cuts, is_test == test))
        present = {cut.label for cut in members if not cut.flaw}
        missing = [label for label in classes if label not in present]
        if present and not missing:
            continue
        lacking = f"no {name} trial" + (f" of {listed(missing)}" if present else "")
        lost = [cut for cut in members if cut.flaw and cut.label not in present]
        cause = " ".join(_left_out(lost)) or f"To have some, {cure}."
        raise InputError(
            f"{(lost or members or cuts)[0].run.file}: this subject has {lacking}. {cause}"
        )


def _counts(cuts: Sequence[Cut], is_test: BoolArray) -> Iterator[Count]:
    tally = Counter(
        (bool(test), cut.label, bool(cut.flaw)) for cut, test in zip(cuts, is_test, strict=True)
    )
    for test, label in sorted({key[:2] for key in tally}):
        yield Count(PARTS[test], label, tally[test, label, False], tally[test, label, True])


def _left_out(cuts: Sequence[Cut]) -> Iterator[str]:
    flawed: dict[tuple[str, str], list[Cut]] = {}
    for cut in cuts:
        if cut.flaw:
            flawed.setdefault((PurePath(cut.run.file).name, cut.flaw), []).append(cut)
    for (file, flaw), members in flawed.items():
        if members[0].run.layout:
            places = "epoch " + listed(
                (cut.start // members[0].run.layout.length + 1 for cut in members), 6
            )
        else:
            places = (
                "at " + listed((f"{cut.onset / cut.run.rate:.1f}" for cut in members), 6) + " s"
            )
        yield f"{file}: {len(members)} left out, {flaw} ({places})."


def _other_events(runs: Sequence[Run], entry: DatasetEntry) -> list[str]:
    counts: Counter[str] = sum((Counter(run.others.counts) for run in runs), Counter())
    unused = [
        f"{name} ({n})" for name, n in counts.items() if name not in (entry.target_events or ())
    ]
    return [f"Events that are not trials: {listed(unused, 12)}."] if unused else []
