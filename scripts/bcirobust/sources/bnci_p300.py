"""The P300 sets of the BNCI Horizon 2020 collection, read directly to keep the flash codes."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bcirobust.config.dataset import Subject
from bcirobust.sources.matfile import read_variables, reading
from bcirobust.sources.run import Run, code_names, code_onsets

RATE = 256.0
GUGER_CHANNELS = ("Fz", "Cz", "P3", "Pz", "P4", "PO7", "Oz", "PO8")


def read_bnci2015_003(subject: Subject) -> Iterator[Run]:
    path, struct = subject.files[0].path, f"s{subject.name}"
    data = read_variables(path, struct)[struct]
    with reading(path, f"BNCI2015-003, a struct {struct} with 11 rows in train and test"):
        for session in ("train", "test"):
            _time, *eeg, codes, flags = data[session]
            onsets = code_onsets(codes)
            signals = np.reshape(eeg, (len(GUGER_CHANNELS), len(codes)))
            events = code_names(codes[onsets])
            yield Run(
                path,
                signals,
                GUGER_CHANNELS,
                RATE,
                "µV",
                onsets,
                events,
                session,
                is_target=flags[onsets] > 0,
            )


def read_bnci2014_008(subject: Subject) -> Iterator[Run]:
    """One run per character, cut where the file says that each begins."""
    path = subject.files[0].path
    data = read_variables(path, "data")["data"]
    with reading(path, "BNCI2014-008, a struct data with X, y, y_stim, trial and channels"):
        channels = tuple(str(name).strip() for name in data["channels"])
        flashes = code_onsets(data["y_stim"].astype(int))
        starts = np.searchsorted(flashes, data["trial"].astype(int) - 1)
        for first, end in pairwise([*starts, len(flashes)]):
            onsets = flashes[first:end]
            events = code_names(data["y_stim"][onsets])
            is_target = data["y"][onsets] == 2
            yield Run(path, data["X"].T, channels, RATE, "µV", onsets, events, is_target=is_target)
