"""Where a continuous recording is marked bad, or does not go on from the sample before."""

import re
from typing import Any

import numpy as np

from bcirobust.arrays import IntArray
from bcirobust.recordings.events import cues_in
from bcirobust.recordings.recording import Recording

# As MNE, EEGLAB and BrainVision name them.
_BAD = re.compile(r"bad", re.IGNORECASE)
_BOUNDARY = re.compile(r"edge|bad boundary|boundary$|new segment", re.IGNORECASE)


def breaks(recording: Recording) -> tuple[IntArray, IntArray]:
    """(spans, 2) bad spans, and boundaries. Markers in streams and columns count too."""
    bad_spans, boundaries = _annotated(recording.content)
    marked = [cues_in(source, _is_bad).onsets for source in recording.other_events]
    return np.vstack([bad_spans, *(np.c_[onsets, onsets + 1] for onsets in marked)]), boundaries


def _is_bad(name: str) -> bool:
    return bool(_BAD.match(name))


def _annotated(raw: Any) -> tuple[IntArray, IntArray]:
    marks, rate = raw.annotations, raw.info["sfreq"]
    starts = (marks.onset - raw.first_time) * rate
    spans = np.rint(np.c_[starts, starts + marks.duration * rate]).astype(int)
    spans[:, 1] = np.maximum(spans[:, 1], spans[:, 0] + 1)
    is_boundary = np.array([bool(_BOUNDARY.match(name)) for name in marks.description], bool)
    is_bad = np.array([_is_bad(name) for name in marks.description], bool)
    return spans[is_bad & ~is_boundary], spans[is_boundary, 0]
