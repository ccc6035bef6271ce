"""EDF and BDF. MNE reads a file with pauses (EDF+D) as though it had none."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import mne
import numpy as np

from bcirobust.arrays import FloatArray
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.recording import Recording

_BLOCK = 256
"""Bytes of the header's fixed part, and of each channel's."""


@dataclass(frozen=True)
class Header:
    is_paused: bool
    record_seconds: float
    labels: list[str]
    sizes: list[int]
    """Each channel's bytes in a record."""

    @classmethod
    def read(cls, path: str) -> Self:
        with Path(path).open("rb") as file:
            fixed = file.read(_BLOCK)
            n = int(fixed[252:256])
            channels = file.read(n * _BLOCK)
        width, counts = 3 if fixed[0] == 255 else 2, channels[216 * n :]
        return cls(
            fixed[195:197] == b"+D",
            float(fixed[244:252]),
            [channels[16 * i : 16 * i + 16].decode("latin1") for i in range(n)],
            [width * int(counts[8 * i : 8 * i + 8]) for i in range(n)],
        )


def read(path: str, entry: DatasetEntry) -> Recording:
    encoding = entry.encoding or "utf8"
    if not (header := Header.read(path)).is_paused:
        return Recording(mne.io.read_raw(path, encoding=encoding), path)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Omitted|Limited) .* annotation")
        raw = mne.io.read_raw(path, encoding=encoding)
    marks, rate = mne.read_annotations(path, encoding=encoding), raw.info["sfreq"]
    starts, seconds = _record_starts(path, header), header.record_seconds
    after_pause = 1 + np.flatnonzero(np.diff(starts) > seconds + 0.5 / rate)

    def without_pauses(times: FloatArray) -> FloatArray:
        """A time within a pause goes to the last sample before it."""
        record = (np.searchsorted(starts, times + 1e-6) - 1).clip(0)
        longest = np.where(record < len(starts) - 1, seconds - 1 / rate, np.inf)
        return record * seconds + np.minimum(times - starts[record], longest)

    onsets, ends = without_pauses(marks.onset), without_pauses(marks.onset + marks.duration)
    raw.set_annotations(mne.Annotations(onsets, ends - onsets, marks.description))
    raw.annotations.append(after_pause * seconds, 0, "boundary")
    notes = [
        f"pauses for {starts[k] - starts[k - 1] - seconds:g} s after {k * seconds:g} s of signal"
        for k in after_pause
    ]
    return Recording(raw, path, without_pauses=without_pauses, notes=tuple(notes))


def _record_starts(path: str, header: Header) -> FloatArray:
    """In seconds from the first. Each record's annotations open with its start."""
    channel = next(i for i, label in enumerate(header.labels) if "DF Annotations" in label)
    octets = np.memmap(path, np.uint8, "r", _BLOCK * (1 + len(header.labels)))
    size, first = sum(header.sizes), sum(header.sizes[:channel])
    records = octets[: len(octets) // size * size].reshape(-1, size)
    texts = map(bytes, records[:, first : first + header.sizes[channel]])
    starts = np.array([float(re.split(b"\x14", text, maxsplit=1)[0]) for text in texts])
    return starts - starts[0]
