"""A time stamp for each sample, as LSL and headsets give them: jittery, and with gaps."""

from dataclasses import replace

import numpy as np

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.recordings.recording import Recording

SHORTEST_GAP_SECONDS = 0.03
CONTEXT_SECONDS = 2.0


def gaps(times: FloatArray, rate: float) -> IntArray:
    """The samples before which signal was lost.

    Jitter makes a stamp late and the next ones early again. After a gap they all stay late.
    """
    lag, context = times - np.arange(len(times)) / rate, max(1, round(CONTEXT_SECONDS * rate))
    found = []
    for sample in 1 + np.flatnonzero(np.abs(np.diff(lag)) > SHORTEST_GAP_SECONDS):
        sides = lag[max(0, sample - context) : sample], lag[sample : sample + context]
        before, after = (np.quantile(side, [0.1, 0.5, 0.9]) for side in sides)
        jitter = min(before[2] - before[0], after[2] - after[0])
        if abs(after[1] - before[1]) > SHORTEST_GAP_SECONDS + jitter:
            found.append(sample)
    return np.array(found, int)


def rate_of(times: FloatArray) -> float | None:
    """Samples per second between the gaps; negative if the stamps run backwards."""
    steps = np.diff(times)
    is_regular = np.abs(steps) < 1
    if not steps[is_regular].sum():
        return None
    is_regular[gaps(times, 1 / abs(steps[is_regular].mean().item())) - 1] = False
    return float(1 / steps[is_regular].mean()) if steps[is_regular].sum() else None


def samples_at(moments: FloatArray, times: FloatArray, breaks: IntArray, rate: float) -> FloatArray:
    """The moments as samples. One within a gap goes to the last sample before it."""
    pieces = np.split(np.arange(len(times)), breaks)
    samples = np.full(len(moments), -1.0)
    for piece in pieces:
        step, start = 1 / rate, times[piece[0]]
        if len(piece) > CONTEXT_SECONDS * rate:  # a straight line takes the jitter out
            step, start = np.polyfit(piece - piece[0], times[piece], 1)
        within = moments >= start - step / 2
        last = np.inf if piece is pieces[-1] else piece[-1]
        samples[within] = np.minimum(piece[0] + (moments[within] - start) / step, last)
    return samples


def with_gaps(recording: Recording, times: FloatArray, breaks: IntArray) -> Recording:
    """The recording with a boundary at each gap, and with a clock that knows of them."""
    if not len(breaks):
        return recording
    raw = recording.content
    rate = raw.info["sfreq"]
    raw.annotations.append(breaks / rate, 0, "boundary")
    return replace(
        recording,
        without_pauses=lambda seconds: samples_at(times[0] + seconds, times, breaks, rate) / rate,
        notes=(
            f"its time stamps show {len(breaks)} gaps, the first after {breaks[0] / rate:.1f} s",
        ),
    )
