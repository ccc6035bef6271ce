"""Users' own files: whatever MNE reads, continuous or as epochs, loose or in a BIDS folder."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import mne
import numpy as np

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.config.dataset import Subject
from bcirobust.errors import InputError, suggestion
from bcirobust.sources import bci2000
from bcirobust.sources.matfile import reading
from bcirobust.sources.run import Run, code_names, code_onsets, join_epochs


def read(subject: Subject) -> Iterator[Run]:
    options = subject.options
    for file in subject.files:
        run = read_file(
            file.path,
            stim_channel=options.get("stim_channel"),
            target_channel=options.get("target_channel"),
            continuous=subject.paradigm == "p300",
            bids=file.bids,
        )
        joined = [str(event) for event in run.events if "/" in event and run.spans is not None]
        if joined and file.path.lower().endswith(".set") and "events" not in options:
            raise InputError(
                f"{file.path}: an epoch with several events is named after all of them, as in "
                f"'{joined[0]}'; say under `events` what each such name stands for"
            )
        yield replace(run, session=file.session, run=file.run)


def read_file(
    path: str,
    stim_channel: str | None = None,
    target_channel: str | None = None,
    continuous: bool = False,
    bids: bool = False,
) -> Run:
    """One file. With `continuous`, epochs are put back where they were cut from."""
    with reading(path, "an EEG recording"), mne.use_log_level("error"):
        content = _open(path, bids)
        if isinstance(content, mne.BaseEpochs):
            return _from_epochs(content, path, continuous)
        markers = [name for name in (stim_channel, target_channel) if name]
        for name in markers:
            if name not in content.ch_names:
                hint = suggestion(name, content.ch_names)
                raise InputError(f"{path}: has no channel '{name}'; {hint}")
        typed = [content.ch_names[index] for index in mne.pick_types(content.info, stim=True)]
        stims = [stim_channel] if stim_channel else [n for n in typed if n != target_channel]
        run = from_raw(content, path, stims, exclude=markers)
        if target_channel:
            run = replace(run, is_target=content.get_data([target_channel])[0, run.onsets] > 0)
        return bci2000.complete(run) if path.lower().endswith(".dat") else run


def _open(path: str, bids: bool) -> Any:
    name = Path(path).name.lower()
    if bids:
        import mne_bids

        return mne_bids.read_raw_bids(mne_bids.get_bids_path_from_fname(path)).load_data()
    if name.endswith(".dat"):
        return mne.io.read_raw_bci2k(path, preload=True)
    if name.endswith((".fif", ".fif.gz")) and mne.what(path) == "epochs":
        return mne.read_epochs(path)
    try:
        return mne.io.read_raw(path, preload=True)
    except TypeError:  # EEGLAB keeps epochs and continuous data under one extension
        return mne.read_epochs_eeglab(path)


def from_raw(raw: Any, path: str, stim_channels: Sequence[str], exclude: Sequence[str] = ()) -> Run:
    """Events are the annotations, and the values of the stim channels as text."""
    marks, rate = raw.annotations, raw.info["sfreq"]
    onsets = [np.rint((marks.onset - raw.first_time) * rate).astype(int)]
    events = [np.array(marks.description.tolist(), str)]
    for name in stim_channels:
        codes = _stim_codes(raw, name, path)
        onsets.append(code_onsets(codes))
        events.append(code_names(codes[onsets[-1]]))
    # A converted file often has the same event in both places.
    found = np.unique(np.rec.fromarrays([np.concatenate(onsets), np.concatenate(events)]))
    channels = _eeg_channels(raw.info, path, exclude)
    return Run(
        path,
        raw.get_data(channels),
        tuple(channels),
        rate,
        "V",
        found["f0"],
        found["f1"],
        bad_channels=frozenset(raw.info["bads"]),
    )


def _stim_codes(raw: Any, name: str, path: str) -> IntArray:
    values = raw.get_data([name])[0]
    if np.abs(values).max() < 0.5:  # typed as EEG, so MNE took its codes for microvolts
        values = values * 1e6
    codes = np.rint(values).astype(int)
    # BioSemi keeps the amplifier's status in the bits above the trigger's sixteen.
    return codes & 0xFFFF if path.lower().endswith(".bdf") else codes


def _from_epochs(epochs: Any, path: str, continuous: bool) -> Run:
    rate, channels = epochs.info["sfreq"], _eeg_channels(epochs.info, path)
    data, lead = epochs.get_data(channels), round(-epochs.tmin * rate)
    names = {code: name for name, code in epochs.event_id.items()}
    events = np.array([names[code] for code in epochs.events[:, 2]])
    spans = None
    if continuous:
        starts = epochs.events[:, 0] - epochs.events[:, 0].min()
        signals, onsets = _stitch(data, starts, path), starts + lead
    else:
        signals, onsets, spans = join_epochs(data, lead)
    bad = frozenset(epochs.info["bads"])
    return Run(
        path, signals, tuple(channels), rate, "V", onsets, events, spans=spans, bad_channels=bad
    )


def _stitch(epochs: FloatArray, starts: IntArray, path: str) -> FloatArray:
    """The continuous signal under overlapping epochs; NaN where none covers it."""
    length = epochs.shape[2]
    signals = np.full((epochs.shape[1], starts.max() + length), np.nan)
    for epoch, start in zip(epochs, starts, strict=True):
        known = signals[:, start : start + length]
        if (np.abs(known - epoch) > 1e-3 * epoch.std()).any():
            raise InputError(
                f"{path}: overlapping epochs disagree, so they were baseline-corrected "
                "or resampled. "
                "A P300 template spans several flashes: give the continuous recording"
            )
        known[:] = epoch
    return signals


def _eeg_channels(info: Any, path: str, exclude: Sequence[str] = ()) -> list[str]:
    names = [info.ch_names[index] for index in mne.pick_types(info, eeg=True, exclude=exclude)]
    if not names:
        raise InputError(f"{path}: has no channel of type EEG")
    return names
