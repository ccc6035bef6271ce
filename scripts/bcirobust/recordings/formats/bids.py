"""BIDS: a recording's sidecar files."""

from typing import Any

from bcirobust.recordings.subject import SourceFile

CHANNELS = "_channels.tsv"


def has_sidecars(file: SourceFile) -> bool:
    return any(path.endswith(CHANNELS) for path in file.companions)


def describe_channels(raw: Any, path: str) -> None:
    """Give the channels their types and their status from `channels.tsv`.

    The signal stays that of the file's own reader, since mne-bids drops the file's annotations,
    and its bad spans with them.
    """
    import mne_bids

    options = {"encoding": "latin1"} if path.lower().endswith((".edf", ".bdf")) else {}
    described = mne_bids.read_raw_bids(mne_bids.get_bids_path_from_fname(path), options)
    types = dict(zip(described.ch_names, described.get_channel_types(), strict=True))
    raw.set_channel_types(types, on_unit_change="ignore")
    raw.info["bads"] = described.info["bads"]
