"""The P300 sets of the BNCI Horizon 2020 collection, read directly to keep the flash codes."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bcirobust.errors import reading
from bcirobust.recordings.public.matfile import flash_onsets, read_variables
from bcirobust.recordings.recording import Recording, as_raw
from bcirobust.recordings.subject import Subject

RATE = 256.0
TAIL_SECONDS = 3
"""After a character's last flash: the longest `epoch`."""
GUGER_CHANNELS = ("Fz", "Cz", "P3", "Pz", "P4", "PO7", "Oz", "PO8")


def read_bnci2015_003(subject: Subject) -> Iterator[Recording]:
    path, struct = subject.files[0].path, f"s{subject.name}"
    data = read_variables(path, struct)[struct]
    with reading(path, f"BNCI2015-003, a struct {struct} with 11 rows in train and test"):
        for session in ("train", "test"):
            _time, *eeg, codes, flags = data[session]
            signals, onsets = np.reshape(eeg, (len(GUGER_CHANNELS), -1)), flash_onsets(codes)
            names, is_target = codes[onsets].astype(int), flags[onsets] > 0
            raw = as_raw(signals, GUGER_CHANNELS, RATE, onsets, names, is_target)
            yield Recording(raw, path, session, unit="µV")


def read_bnci2014_008(subject: Subject) -> Iterator[Recording]:
    """One run per character, cut where the file says that each begins."""
    path = subject.files[0].path
    data = read_variables(path, "data")["data"]
    with reading(path, "BNCI2014-008, a struct data with X, y, y_stim, trial and channels"):
        channels = tuple(str(name).strip() for name in data["channels"])
        flashes = flash_onsets(data["y_stim"])
        starts = np.searchsorted(flashes, data["trial"].astype(int) - 1)
        for first, end in pairwise([*starts, len(flashes)]):
            onsets = flashes[first:end]
            signals = data["X"][onsets[0] : onsets[-1] + round(TAIL_SECONDS * RATE)].T
            names, is_target = data["y_stim"][onsets].astype(int), data["y"][onsets] == 2
            raw = as_raw(signals, channels, RATE, onsets - onsets[0], names, is_target)
            yield Recording(raw, path, unit="µV")
