"""Recordings as text: a column for each channel, in microvolts, under a row of names."""

import mne
import numpy as np
import pandas as pd

from bcirobust.errors import InputError
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.formats import timestamps
from bcirobust.recordings.formats.table import Table, holds_words
from bcirobust.recordings.formats.text_clock import TIME, clock
from bcirobust.recordings.limits import check_size
from bcirobust.recordings.picks import MARKER
from bcirobust.recordings.recording import Events, Recording

SUFFIXES = (".csv", ".tsv", ".txt")


def is_text(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def read(path: str, entry: DatasetEntry) -> Recording:
    table = Table.open(path, entry.encoding)
    check_size(path, table.n_columns)
    frame = table.load()
    frame = frame.drop(columns=[name for name in frame if name.startswith("Unnamed")])
    if any(map(TIME.search, frame)):  # the stamps tell whether an empty row stands for a sample
        frame = frame.dropna(how="all")
    worded = [
        name for name in frame if holds_words(frame[name]) or _holds_fractions(frame[name], entry)
    ]
    columns = {name: table.numbers(frame[name]) for name in frame if name not in worded}
    if not columns or len(frame) < 2:
        raise InputError(
            f"{path}: cannot be read as an EEG recording: it has no columns of numbers"
        )
    rate, times = clock(table, frame, entry.rate)
    is_marker = [
        bool(MARKER.search(name)) or name in (entry.stim_channel, entry.target_channel)
        for name in columns
    ]
    data = np.array(list(columns.values())) * np.where(is_marker, 1, 1e-6)[:, None]
    info = mne.create_info(list(columns), rate, np.where(is_marker, "stim", "eeg").tolist())
    labels = tuple(_labels(frame[name]) for name in worded if not TIME.search(name))
    recording = Recording(mne.io.RawArray(data, info), path, other_events=labels)
    if times is None:
        return recording
    return timestamps.with_gaps(recording, times, timestamps.gaps(times, rate))


def _holds_fractions(column: pd.Series, entry: DatasetEntry) -> bool:
    """Markers such as 8.57, each on its own: names, and not codes that resampling has smeared."""
    is_marker = MARKER.search(column.name) or column.name == entry.stim_channel
    if not (is_marker and pd.api.types.is_numeric_dtype(column)):
        return False
    values = column.fillna(0).to_numpy()
    is_smeared = (values[1:] != values[:-1]) & (values[1:] != 0) & (values[:-1] != 0)
    return bool((np.abs(values - np.rint(values)) > 1e-6).any() and not is_smeared.any())


def _labels(column: pd.Series) -> Events:
    """An event wherever a word begins."""
    if pd.api.types.is_numeric_dtype(column):
        column = column.map("{:.10g}".format, na_action="ignore")
    words = column.fillna("").astype(str).str.strip().replace("0", "")
    begins = ((words != "") & (words != words.shift())).to_numpy()
    return Events.of(f"column {column.name}", np.flatnonzero(begins), words[begins])
