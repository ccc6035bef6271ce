"""Recordings that a caller hands over: paths, MNE objects, or a list of them."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import mne

from bcirobust.errors import InputError
from bcirobust.recordings import discovery, patterns
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.files import read_file
from bcirobust.recordings.recording import Recording
from bcirobust.recordings.subject import SourceFile

type One = str | os.PathLike[str] | mne.io.BaseRaw | mne.BaseEpochs
type Given = One | Sequence[One]

_BIDS_LABEL = re.compile(r"(?:^|_)(sub|ses|run)-([A-Za-z0-9]+)")
_BIDS_FIELDS = {"sub": "subject", "ses": "session", "run": "run"}


def as_runs(given: Given, entry: DatasetEntry) -> Iterator[Recording]:
    """As runs 1, 2, …"""
    for run, one in enumerate(_each(given), start=1):
        if isinstance(one, Path):
            yield read_file(_file(one, {"run": str(run)}, entry), entry)
        else:
            yield _of_object(one, run, entry)


def like_before(given: Given, entry: DatasetEntry, has_own_events: bool) -> Iterator[Recording]:
    """With the sessions and runs that their names show, by the entry's `path` or as in BIDS.

    `has_own_events` says that the entry's `events_file` was given for these very recordings.
    """
    for run, one in enumerate(_expanded(_each(given)), start=1):
        labels = _by_pattern(one, entry.path) if isinstance(one, Path) else None
        if entry.events_file and labels is None and not has_own_events:
            raise InputError(
                f"{one}: the decoder's recordings had their events in a file; give this one's "
                "`events_file`"
            )
        if isinstance(one, Path):
            named = {_BIDS_FIELDS[key]: label for key, label in _BIDS_LABEL.findall(one.name)}
            yield read_file(_file(one, {"run": str(run)} | (labels or named), entry), entry)
        else:
            yield _of_object(one, run, entry)


def _each(given: Given) -> list[Path | mne.io.BaseRaw | mne.BaseEpochs]:
    items = list(given) if isinstance(given, list | tuple) else [given]
    if not items:
        raise InputError("the list of recordings is empty")
    for one in items:
        if not isinstance(one, str | os.PathLike | mne.io.BaseRaw | mne.BaseEpochs):
            raise InputError(
                f"a recording is a path, or MNE's Raw or Epochs, and not {type(one).__name__}"
            )
    return [Path(o).expanduser() if isinstance(o, str | os.PathLike) else o for o in items]


def _expanded(items: Sequence[One]) -> Iterator[One]:
    for one in items:
        if isinstance(one, Path) and "{" in str(one) and not one.exists():
            subjects = discovery.by_pattern(str(one))
            if len(subjects) > 1:
                raise InputError(f"{one}: matches several subjects; give one person's files")
            yield from (Path(file.path) for files in subjects.values() for file in files)
        else:
            yield one


def _by_pattern(path: Path, pattern: str | None) -> dict[str, str] | None:
    if not pattern:
        return None
    return patterns.labels_of("/".join(path.absolute().parts[-1 - pattern.count("/") :]), pattern)


def _file(path: Path, labels: dict[str, str], entry: DatasetEntry) -> SourceFile:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    return discovery.source_file(str(path), labels, entry.events_file)


def _of_object(
    content: mne.io.BaseRaw | mne.BaseEpochs, run: int, entry: DatasetEntry
) -> Recording:
    if entry.events_file:
        raise InputError("`events_file` goes with files; give an MNE object annotations instead")
    with mne.use_log_level("warning"):  # on a copy, so that the caller's object stays as it is
        return Recording(content.copy().load_data(), f"recording {run}", run=str(run))
