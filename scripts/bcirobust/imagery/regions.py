"""Parts of a trial that may carry its class for another reason than imagery, and the one that
should."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bcirobust.arrays import FloatArray
from bcirobust.channels import standard_name
from bcirobust.errors import NotRun
from bcirobust.imagery.trials import RecordedImagery
from bcirobust.perturbations.faults import deadened

PLACES = {
    "eyes": (r"Fp[12z]|A?F(?:[789]|10)", "Fp1, Fp2, AF7, AF8, F7 and F8"),
    "occipital": (r"(?:PO|O|I)(?:z|\d+)", "the rows PO, O and I"),
    "motor": (r"(?:FC|C|CP)[1-6z]", "the rows FC, C and CP"),
}
REGIONS = (*PLACES, "first_second")
FEWEST_CHANNELS = 2
"""It takes two to tell left from right."""


def channels_of(place: str, channels: Sequence[str]) -> list[str]:
    pattern, examples = PLACES[place]
    found = [name for name in channels if re.fullmatch(pattern, standard_name(name))]
    if len(found) < FEWEST_CHANNELS:
        raise NotRun(f"there are fewer than two channels among {examples}")
    return found


def first_second(trials: RecordedImagery) -> tuple[float, float]:
    """Of the window, but not before the cue. moabb's windows start at the cue, wherever that is."""
    start, end = max(0, trials.window[0]), trials.window[1]
    if start >= 1 and trials.reading.entry.source != "moabb":
        raise NotRun("the window starts after the first second")
    if end <= start + 1:
        raise NotRun("the window holds no more than a second after the cue")
    return start, start + 1


def cropped(trials: RecordedImagery, window: tuple[float, float]) -> RecordedImagery:
    """With an earlier end. That comes before any filter, so nothing later leaks in."""
    n_cut = round((trials.window[1] - window[1]) * trials.rate)
    signals = trials.signals[..., : max(0, trials.signals.shape[2] - n_cut)]
    return replace(trials, signals=signals, lengths=trials.lengths - n_cut, window=window)


def before_cue(trials: RecordedImagery) -> RecordedImagery:
    """The last second before it, of the trials that hold one."""
    early = cropped(trials, (-1, 0))
    has_room = early.lengths >= trials.rate
    is_enough = all(has_room[trials.is_test == part].mean() > 0.5 for part in set(trials.is_test))
    if trials.window[1] <= 0 or not is_enough:
        raise NotRun("the trials do not hold a second of signal before the cue")
    return early.take(has_room)


def without(region: str, trials: RecordedImagery, used: Sequence[str]) -> RecordedImagery:
    """With the region flat. `used` are the decoder's channels."""
    if region in PLACES:
        lost = channels_of(region, used)
        if len(lost) == len(used):
            raise NotRun("the decoder has no other channel")
        rows = [row for row, name in enumerate(trials.channels) if name in lost]
        return trials.changed(lambda _, signal: deadened(signal, rows))
    start, end = (round((t - trials.window[1]) * trials.rate) for t in first_second(trials))

    def bridged(_: int, signal: FloatArray) -> FloatArray:
        """By a straight line, since a step would ring in the filter."""
        gap = signal[:, start:end]
        gap[:] = np.linspace(gap[:, 0], gap[:, -1], gap.shape[1], axis=1)
        return signal

    return trials.changed(bridged)
