"""The SSVEP Benchmark of Wang et al. 2016: the nine occipital and parietal channels."""

from collections.abc import Iterator

import numpy as np

from bcirobust.config.dataset import Subject
from bcirobust.errors import InputError
from bcirobust.sources.matfile import read_variables
from bcirobust.sources.run import Run, join_epochs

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
FLICKER_ONSET = 125


def read(subject: Subject) -> Iterator[Run]:
    """One run per block. An event is the target's index; the catalogue has its frequency."""
    path = subject.files[0].path
    data = read_variables(path, "data")["data"]
    if (shape := np.shape(data))[::2] != (64, 40) or len(shape) != 4:
        raise InputError(
            f"{path}: expected data as 64 channels × samples × 40 targets × blocks, found {shape}"
        )
    targets = np.arange(40).astype(str)
    for block, epochs in enumerate(data[list(ROWS.values())].transpose(3, 2, 0, 1), start=1):
        signals, onsets, spans = join_epochs(epochs, FLICKER_ONSET)
        yield Run(
            path,
            signals,
            tuple(ROWS),
            250.0,
            "µV",
            onsets,
            targets,
            run=str(block),
            spans=spans,
            stimulus_seconds=5.0,
        )
