"""XDF, as LabRecorder writes it: an EEG stream, and streams of markers on the same clock."""

from collections.abc import Mapping, Sequence
from typing import Any

import mne
import numpy as np

from bcirobust.errors import InputError, listed, suggestion
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.formats import timestamps
from bcirobust.recordings.limits import check_size
from bcirobust.recordings.picks import MARKER
from bcirobust.recordings.recording import Events, Recording

_VOLTS = {"microvolts": 1e-6, "microvolt": 1e-6, "uv": 1e-6, "µv": 1e-6, "μv": 1e-6}
_VOLTS |= {"millivolts": 1e-3, "mv": 1e-3, "volts": 1, "v": 1}
Stream = Mapping[str, Any]


def read(path: str, entry: DatasetEntry) -> Recording:
    import pyxdf

    headers = pyxdf.resolve_streams(path)
    eeg = _eeg_header(path, headers, entry.eeg_stream)
    check_size(path, eeg["channel_count"])
    markers = [header for header in headers if _holds_markers(header)]
    names = [header["name"] for header in markers]
    if entry.marker_stream and entry.marker_stream not in names:
        hint = suggestion(entry.marker_stream, names)
        raise InputError(f"{path}: has no marker stream '{entry.marker_stream}'; {hint}")
    wanted = [header["stream_id"] for header in (eeg, *markers)]
    loaded, _ = pyxdf.load_xdf(path, wanted, dejitter_timestamps=False)
    streams = {stream["info"]["stream_id"]: stream for stream in loaded}
    signal, rate = streams[eeg["stream_id"]], eeg["nominal_srate"]
    times = signal["time_stamps"]
    raw, breaks = _raw(signal, rate), timestamps.gaps(times, rate)
    sources: dict[bool, list[Events]] = {True: [], False: []}
    for header in markers:
        stream = streams[header["stream_id"]]
        onsets = timestamps.samples_at(stream["time_stamps"], times, breaks, rate)
        events = Events.of(f"stream {header['name']}", onsets, map(_name, stream["time_series"]))
        sources[header["name"] == entry.marker_stream].append(events)
    recording = Recording(
        raw, path, listed_events=tuple(sources[True]), other_events=tuple(sources[False])
    )
    return timestamps.with_gaps(recording, times, breaks)


def _holds_markers(header: Stream) -> bool:
    return header["nominal_srate"] == 0 or header["channel_format"] == "string"


def _name(marker: Sequence[Any]) -> str:
    return marker[0] if isinstance(marker[0], str) else f"{marker[0]:.10g}"


def _eeg_header(path: str, headers: Sequence[Stream], name: str | None) -> Stream:
    signals = [header for header in headers if not _holds_markers(header)]
    typed = [header for header in signals if (header["type"] or "").upper() == "EEG"]
    found = [header for header in signals if header["name"] == name] if name else typed or signals
    if len(found) != 1:
        present = listed(header["name"] for header in signals)
        raise InputError(f"{path}: say under `eeg_stream` which stream holds the EEG: {present}")
    return found[0]


def _raw(stream: Stream, rate: float) -> mne.io.RawArray:
    """LSL's convention is microvolts."""
    data = np.asarray(stream["time_series"], float).T
    description = stream["info"]["desc"][0] or {}
    channels = ((description.get("channels") or [None])[0] or {}).get("channel", [])
    if len(channels) != len(data):
        channels = [{}] * len(data)
    names, types = [], []
    for row, channel in enumerate(channels):
        label, unit = ((channel.get(key) or [None])[0] or "" for key in ("label", "unit"))
        names.append(label or f"EEG{row + 1}")
        types.append("stim" if MARKER.search(label) else "eeg")
        data[row] *= _VOLTS.get(unit.lower(), 1e-6) if types[-1] == "eeg" else 1
    return mne.io.RawArray(data, mne.create_info(names, rate, types))
