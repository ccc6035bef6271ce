"""The SSVEP Benchmark of Wang et al. 2016: the nine occipital and parietal channels."""

from collections.abc import Iterator

import mne
import numpy as np

from bcirobust.errors import InputError
from bcirobust.recordings.public.matfile import read_variables
from bcirobust.recordings.recording import Recording
from bcirobust.recordings.subject import Subject

ROWS = {
    "Pz": 47,
    "PO5": 53,
    "PO3": 54,
    "POz": 55,
    "PO4": 56,
    "PO6": 57,
    "O1": 60,
    "Oz": 61,
    "O2": 62,
}
RATE, FLICKER_ONSET = 250.0, 125


def read(subject: Subject) -> Iterator[Recording]:
    """One run per block. An event is the target's index; the catalogue has its frequency."""
    path = subject.files[0].path
    data = read_variables(path, "data")["data"]
    if (shape := np.shape(data))[::2] != (64, 40) or len(shape) != 4:
        raise InputError(
            f"{path}: expected data as 64 channels × samples × 40 targets × blocks, found {shape}"
        )
    info, targets = mne.create_info(list(ROWS), RATE, "eeg"), np.arange(40)
    events = np.c_[targets * shape[1], 0 * targets, targets]
    for block, signals in enumerate(data[list(ROWS.values())].transpose(3, 2, 0, 1), start=1):
        epochs = mne.EpochsArray(signals, info, events, -FLICKER_ONSET / RATE, verbose="warning")
        yield Recording(epochs, path, run=str(block), unit="µV", stimulus_seconds=5.0)
