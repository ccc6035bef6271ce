"""Epochs as one signal: in a row, or put back where they were cut from."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bcirobust.arrays import BoolArray, FloatArray, IntArray
from bcirobust.errors import InputError
from bcirobust.recordings.recording import Events

FEWEST_SHARED_SAMPLES = 16


@dataclass(frozen=True)
class Layout:
    """Of epochs in a row."""

    starts: IntArray
    length: int
    shifts: IntArray
    """From each epoch's samples in the row to those of the recording that it was cut from."""

    def span(self, epoch: int) -> tuple[int, int]:
        return int(self.starts[epoch]), int(self.starts[epoch] + self.length)

    def take(self, which: BoolArray) -> Self:
        return replace(self, starts=self.starts[which], shifts=self.shifts[which])


def _lead(epochs: Any) -> int:
    return round(-epochs.tmin * epochs.info["sfreq"])


def in_a_row(epochs: Any, data: FloatArray, events: Events) -> tuple[FloatArray, Events, Layout]:
    """The signal (channels, samples), and the events at their samples in it."""
    length = data.shape[2]
    starts = length * np.arange(len(data))
    steps = _steps(epochs, data)
    layout = Layout(starts, length, np.cumsum([0, *steps]) - starts)
    return np.hstack(list(data)), replace(events, onsets=starts + _lead(epochs)), layout


def in_time_order(epochs: Any) -> Any:
    """Shuffled epochs that overlap are put back in order, so that the split can keep them apart."""
    if (np.diff(epochs.events[:, 0]) >= 0).all():
        return epochs
    ordered = epochs[np.argsort(epochs.events[:, 0], kind="stable")]
    return (
        ordered
        if min(_steps(ordered, ordered.get_data(copy=False))) < len(epochs.times)
        else epochs
    )


def _steps(epochs: Any, data: FloatArray) -> list[int]:
    """The samples from each epoch to the next; a whole epoch unless the two overlap."""
    # MNE counts the events' samples at the rate from before any resampling.
    gaps = np.rint(np.diff(epochs.events[:, 0]) * epochs.info["sfreq"] / epochs._raw_sfreq).astype(
        int
    )
    return [
        gap if _share_samples(first, second, gap) else data.shape[2]
        for first, second, gap in zip(data, data[1:], gaps, strict=False)
    ]


def _share_samples(first: FloatArray, second: FloatArray, gap: int) -> bool:
    """Many files number their epochs 0, 1, 2, …, so the signal has to confirm an overlap."""
    if not 0 <= gap <= first.shape[1] - FEWEST_SHARED_SAMPLES:
        return False
    ending, beginning = np.diff(first[:, gap:]), np.diff(second[:, : second.shape[1] - gap])
    return bool(np.abs(ending - beginning).sum() < 0.3 * np.abs(ending).sum())


def stitched(epochs: Any, data: FloatArray, events: Events, file: str) -> tuple[FloatArray, Events]:
    """The continuous signal under overlapping epochs; NaN where none covers it."""
    starts, length = events.onsets - events.onsets.min(), data.shape[2]
    signals = np.full((data.shape[1], starts.max() + length), np.nan)
    for epoch, start in zip(data, starts, strict=True):
        known = signals[:, start : start + length]
        if (np.abs(known - epoch) > 1e-3 * epoch.std()).any():
            raise InputError(
                f"{file}: overlapping epochs disagree, so they were baseline-corrected or "
                "resampled. A P300 template spans several flashes: give the continuous recording"
            )
        known[:] = epoch
    return signals, replace(events, onsets=starts + _lead(epochs))


def bad_spans(epochs: Any, onsets: IntArray) -> IntArray:
    """(spans, 2): what the annotations mark bad, for epochs whose events lie at `onsets`."""
    rate, first, spans = epochs.info["sfreq"], -_lead(epochs), []
    for onset, marks in zip(onsets, epochs.get_annotations_per_epoch(), strict=True):
        for seconds, duration, name, *_ in marks:
            if name.lower().startswith("bad"):
                start = max(first, round(seconds * rate))
                end = min(first + len(epochs.times), round((seconds + duration) * rate))
                spans.append((onset + start, onset + max(end, start + 1)))
    return np.array(spans, int).reshape(-1, 2)
