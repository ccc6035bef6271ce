"""Users' own files, opened as MNE objects."""

import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import mne

from bcirobust.errors import InputError, reading
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.formats import bci2000, bids, edf, event_files, text, xdf
from bcirobust.recordings.limits import check_size
from bcirobust.recordings.recording import Recording
from bcirobust.recordings.subject import SourceFile, Subject

_HARMLESS = re.compile("naming conventions|participants.tsv")
# GDF's codes for a rejected trial and for the start of a new segment.
_GDF_BREAKS = {"1023": "BAD rejected trial", "32766": "boundary"}


def read(subject: Subject) -> Iterator[Recording]:
    return (read_file(file, subject.entry) for file in subject.files)


def read_file(file: SourceFile, entry: DatasetEntry) -> Recording:
    """With what MNE warns of as its notes. A signal is loaded only once its size is checked."""
    opener = _opener(file.path)
    with (
        reading(file.path, "an EEG recording"),
        mne.use_log_level("warning"),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        recording = opener(file.path, entry)
        content = recording.content
        n_epochs = len(content.events) if isinstance(content, mne.BaseEpochs) else 1
        check_size(file.path, len(content.ch_names), n_epochs * len(content.times))
        if bids.has_sidecars(file):
            bids.describe_channels(content, file.path)
        if file.events_file:
            recording = event_files.attach(recording, file.events_file, entry)
        content.load_data()
    notes = [
        " ".join(str(warning.message).split())
        for warning in caught
        if warning.category is RuntimeWarning and not _HARMLESS.search(str(warning.message))
    ]
    return replace(recording, session=file.session, run=file.run, notes=(*recording.notes, *notes))


def _fif(path: str, _: DatasetEntry) -> Recording:
    if mne.what(path) == "epochs":
        return Recording(mne.read_epochs(path, preload=False), path)
    return Recording(mne.io.read_raw_fif(path), path)


def _eeglab(path: str, entry: DatasetEntry) -> Recording:
    try:
        return Recording(mne.io.read_raw_eeglab(path), path)
    except TypeError:  # EEGLAB keeps epochs and continuous data under one extension
        epochs = mne.read_epochs_eeglab(path)
    joined = [name for name in epochs.event_id if "/" in name]
    if joined and entry.paradigm and not entry.events:
        raise InputError(
            f"{path}: an epoch with several events is named after all of them, as in "
            f"'{joined[0]}'; say under `events` what each such name stands for"
        )
    return Recording(epochs, path)


def _gdf(path: str, _: DatasetEntry) -> Recording:
    raw = mne.io.read_raw_gdf(path)
    present = set(raw.annotations.description)
    raw.annotations.rename({code: name for code, name in _GDF_BREAKS.items() if code in present})
    return Recording(raw, path)


def _any_other(path: str, _: DatasetEntry) -> Recording:
    return Recording(mne.io.read_raw(path), path)


_OPENERS: dict[str, Callable[[str, DatasetEntry], Recording]] = {
    **dict.fromkeys([".fif", ".fif.gz"], _fif),
    **dict.fromkeys([".edf", ".bdf"], edf.read),
    ".gdf": _gdf,
    ".set": _eeglab,
    ".dat": bci2000.read,
    **dict.fromkeys([".xdf", ".xdfz", ".xdf.gz"], xdf.read),
    **dict.fromkeys(text.SUFFIXES, text.read),
    **dict.fromkeys(
        [".vhdr", ".ahdr", ".cnt", ".mff", ".cdt", ".nedf", ".nxe", ".lay", ".eeg", ".data"],
        _any_other,
    ),
}


def _opener(path: str) -> Callable[[str, Any], Recording]:
    name = Path(path).name.lower()
    for suffix, opener in _OPENERS.items():
        if name.endswith(suffix):
            return opener
    raise InputError(
        f"{path}: cannot be read as an EEG recording, which is one of {', '.join(_OPENERS)}. "
        "The manual's page 'Your own data' shows how to convert arrays and .mat files"
    )
