"""Events in a file beside the recording: a table, as in BIDS, or one of MNE's own files."""

from dataclasses import replace
from pathlib import Path

import mne
import numpy as np
import pandas as pd

from bcirobust.errors import InputError, listed, reading
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.formats.table import Table
from bcirobust.recordings.recording import Events, Recording

_NAME_COLUMNS = (
    "trial_type",
    "description",
    "event",
    "label",
    "marker",
    "stim_type",
    "value",
    "code",
)
_MNE_EVENTS = (".eve", "-eve.fif", "_eve.fif", "-eve.txt", "_eve.txt", "-eve.lst", "_eve.lst")
_MNE_ANNOTATIONS = (".fif", ".vmrk", ".edf")
_BREAK = r"(?i)bad|edge|boundary"


def attach(recording: Recording, path: str, entry: DatasetEntry) -> Recording:
    """The recording with the file's events. Its bad spans join the annotations."""
    raw = recording.content
    if isinstance(raw, mne.BaseEpochs):
        raise InputError(
            f"{recording.file}: holds epochs, which have their events; drop `events_file`"
        )
    with reading(path, "a file of events"):
        frame = _load(path, recording, entry.encoding)
    columns = [name for name in _NAME_COLUMNS if name in frame and frame[name].notna().any()]
    if "trial_type" in columns and "value" in columns:
        frame["trial_type"] = _tagged(frame.trial_type, frame.value)
    sources = []
    for column in columns:
        rows = frame.dropna(subset=column)
        source = Path(path).name + (f" ({column})" if len(columns) > 1 else "")
        sources.append(Events.of(source, rows.onset * raw.info["sfreq"], rows[column]))
        breaks = rows.loc[rows[column].str.match(_BREAK)]
        raw.annotations.append(
            breaks.onset.to_numpy() + raw.first_time,
            breaks.duration.to_numpy(),
            list(breaks[column]),
        )
    return replace(recording, listed_events=(*sources, *recording.listed_events))


def _tagged(types: pd.Series, values: pd.Series) -> pd.Series:
    """As mne-bids names them: `left/11` where the trials of type `left` have several values."""
    values = values.fillna("na")
    is_ambiguous = values.groupby(types).transform("nunique") > 1
    return types.mask(is_ambiguous, types + "/" + values)


def _load(path: str, recording: Recording, encoding: str | None) -> pd.DataFrame:
    """With `onset` and `duration` in seconds from the first sample, and names as text."""
    raw = recording.content
    rate = raw.info["sfreq"]
    if path.endswith(_MNE_EVENTS):
        samples, _, codes = mne.read_events(path).T
        onsets = (samples - raw.first_samp) / rate
        return pd.DataFrame({"onset": onsets, "duration": 0.0, "value": codes.astype(str)})
    if _holds_mne_annotations(path):
        marks = mne.read_annotations(path)
        is_dated = marks.orig_time is not None
        if (raw.first_samp and not is_dated) or (is_dated and raw.info["meas_date"] is None):
            raise InputError(
                f"{path}: it is not known where its times start, since it or the recording has no "
                "date. Set the annotations on the recording in MNE, and save that"
            )
        marks = raw.copy().set_annotations(marks).annotations
        onsets, names = marks.onset - raw.first_time, marks.description.tolist()
        return pd.DataFrame({"onset": onsets, "duration": marks.duration, "description": names})
    table = Table.open(path, encoding)
    frame = table.load(str).rename(columns=str.lower)
    frame = frame.dropna(subset=list({"onset"} & {*frame}))
    if not {"onset", "sample"} & {*frame} or not {*_NAME_COLUMNS} & {*frame}:
        raise InputError(
            f"{path}: needs a column `onset` (seconds) or `sample`, and one of "
            f"{listed(_NAME_COLUMNS)}; it has {listed(frame)}"
        )
    if "onset" in frame:
        onsets = recording.without_pauses(table.numbers(frame.onset))
    else:
        onsets = table.numbers(frame["sample"]) / rate
    durations = np.nan_to_num(table.numbers(frame.duration)) if "duration" in frame else 0.0
    for name in {*_NAME_COLUMNS} & {*frame}:  # a spreadsheet may have turned code 1 into 1.0
        frame[name] = frame[name].str.strip().str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    return frame.assign(onset=onsets, duration=durations).dropna(subset="onset")


def _holds_mne_annotations(path: str) -> bool:
    with Path(path).open("rb") as file:
        head = file.read(40)
    is_text = head.startswith(b"# MNE-Annotations")
    is_dated = head.startswith(b"onset,duration,description") and b"-" in head[27:34]
    return path.endswith(_MNE_ANNOTATIONS) or is_text or is_dated
