"""Which trials are for testing."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np

from bcirobust.arrays import BoolArray
from bcirobust.errors import InputError, listed
from bcirobust.recordings.cuts import Cut
from bcirobust.recordings.entry import SPLIT_KEYS, DatasetEntry
from bcirobust.recordings.labels import same_label, tell_time
from bcirobust.recordings.run import Run

DEFAULT_TEST_SHARE = 1 / 3
_LEVELS = {"session": "test_sessions", "run": "test_runs"}


def for_testing(runs: Sequence[Run], cuts: Sequence[Cut], entry: DatasetEntry) -> BoolArray:
    """As the entry says; else the last session, else the last run, else the last third."""
    for level, key in _LEVELS.items():
        if named := getattr(entry, key):
            return _among(runs, cuts, level, named)
    if entry.source == "recordings":
        _check_order(cuts, every_level=bool(entry.test_share))
    for level in () if entry.test_share else _LEVELS:
        labels = np.array([getattr(cut.run, level) for cut in cuts])
        if len(set(labels)) > 1:
            return labels == labels[-1]
    positions = np.cumsum([not cut.is_stray for cut in cuts])
    n_test = round((entry.test_share or DEFAULT_TEST_SHARE) * positions[-1])
    return positions > positions[-1] - n_test


def as_before(runs: Sequence[Run], cuts: Sequence[Cut], entry: DatasetEntry) -> BoolArray:
    """The entry's split, for recordings that may be only a part of a subject's.

    Online steps start afresh there, as they did in the workflow. A lone run stays whole, unless
    the entry splits by a share.
    """
    if len(runs) > 1 or entry.test_share:
        for version in (entry, entry.model_copy(update=dict.fromkeys(SPLIT_KEYS))):
            with suppress(InputError):  # these files lack the part that it names
                return for_testing(runs, cuts, version)
    return np.full(len(cuts), True)


def made_explicit(runs: Sequence[Run], entry: DatasetEntry) -> DatasetEntry:
    """With the default split of a lone run written out, for `as_before`."""
    is_lone = len(runs) == 1 and not entry.has_split
    return entry.model_copy(update={"test_share": DEFAULT_TEST_SHARE}) if is_lone else entry


def after_blocks(cuts: Sequence[Cut], n_blocks: int) -> BoolArray:
    """The k-th sound trial of each target belongs to block k."""
    seen: Counter[str] = Counter()
    is_test = []
    for cut in cuts:
        is_test.append(seen[cut.label] >= n_blocks)
        seen[cut.label] += not cut.flaw
    return np.array(is_test)


def _among(runs: Sequence[Run], cuts: Sequence[Cut], level: str, named: Sequence[str]) -> BoolArray:
    chosen = [run for run in runs if any(same_label(getattr(run, level), name) for name in named)]
    if not chosen:
        present = listed(filter(None, (getattr(run, level) for run in runs)))
        raise InputError(
            f"{runs[0].file}: `{_LEVELS[level]}` names {listed(named)}; this subject has {present}"
        )
    with_cues = {getattr(cut.run, level) for cut in cuts}
    for run in chosen:
        if getattr(run, level) not in with_cues:
            raise InputError(
                f"{run.file}: is test {level} {getattr(run, level)}, but has none of the cues. "
                f"Its events are {run.offered.summary()}"
            )
    return np.array([cut.run in chosen for cut in cuts])


def _check_order(cuts: Sequence[Cut], every_level: bool) -> None:
    for level, key in _LEVELS.items():
        labels = [getattr(cut.run, level) for cut in cuts]
        if not tell_time(labels):
            raise InputError(
                f"{cuts[0].run.file}: {listed(labels)} have no order by name; say under `{key}` "
                "which to test on"
            )
        if len(set(labels)) > 1 and not every_level:
            return


def interleaved[AnyCut: Cut](cuts: Sequence[AnyCut]) -> tuple[list[AnyCut], list[str]]:
    """A run that is sorted by class, as the classes in turn; and notes that say so.

    Its last trials would all be of one class, and a step that runs through the trials in order
    could tell their class from their place.
    """
    ordered, notes = [], []
    for run, members in groupby(cuts, lambda cut: cut.run):
        own = list(members)
        blocks = [list(block) for _, block in groupby(own, lambda cut: cut.label)]
        if 1 < len(blocks) == len({cut.label for cut in own}) and min(map(len, blocks)) > 2:
            places = {
                cut: (k + 0.5) / len(block) for block in blocks for k, cut in enumerate(block)
            }
            own.sort(key=places.__getitem__)
            notes.append(f"{run.file} is sorted by class, so its classes are taken in turn.")
        ordered += own
    return ordered, notes
