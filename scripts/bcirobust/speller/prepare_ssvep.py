"""From runs to SSVEP trials."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bcirobust.arrays import BoolArray, IntArray
from bcirobust.config.dataset import MAX_CHARACTERS, Subject
from bcirobust.errors import InputError
from bcirobust.filters import band_pass_matrix
from bcirobust.sources.run import Run
from bcirobust.sources.screening import (
    Cut,
    check_events,
    has_split,
    read_runs,
    screen,
    skipped_events,
    test_mask,
)
from bcirobust.speller.trials import SsvepTrials

LONGEST_CALIBRATION_SECONDS = 6


def prepare(
    subject: Subject, *, band: Sequence[float], window: Sequence[float], calibration_blocks: int
) -> tuple[SsvepTrials, SsvepTrials, list[str]]:
    """Calibration trials, test trials, and notes on what was left out."""
    runs, options = read_runs(subject), subject.options
    frequencies, rate = _frequencies(runs, options, band), runs[0].rate
    events = list(frequencies)
    # 0.13 to 1.38 s at 250 Hz is samples 32 to 344, as in the paper.
    latency, length = (math.floor(s * rate + 1e-6) for s in (window[0], window[1] - window[0]))
    found = [(run, i) for run in runs for i in run.find(events)]
    labels = np.array([events.index(run.events[index]) for run, index in found])
    if has_split(options):
        is_test = test_mask([run for run, _ in found], options)
    else:
        is_test = _after_blocks(labels, calibration_blocks, runs[0].file)
    if missing := [e for label, e in enumerate(events) if label not in labels[~is_test]]:
        raise InputError(f"{runs[0].file}: no calibration trial of {', '.join(missing)}")
    room = np.array([_room(run, index, latency, length, options) for run, index in found])
    lengths = np.where(is_test, length, room[~is_test].min())
    starts = [run.onsets[index] + latency for run, index in found]
    cuts = [Cut(run, s, s + n) for (run, _), s, n in zip(found, starts, lengths, strict=True)]
    screened = screen(cuts, is_test, options)

    def signals(members: BoolArray) -> np.ndarray:
        # The victim's filter removes an offset anyway; gone now, it costs float32 no precision.
        stacked = np.array([screened.signals[index] for index in np.flatnonzero(members)], float)
        return stacked - stacked[..., :length].mean(axis=2, keepdims=True)

    passband = band_pass_matrix(length, band, rate)
    scale = (signals(~is_test)[..., :length] @ passband).std()
    characters = options.get("characters", {})

    def part(members: BoolArray) -> SsvepTrials:
        return SsvepTrials(
            signals=(signals(members) / scale).astype(np.float32),
            labels=labels[members],
            characters=tuple(characters.get(event, event) for event in events),
            n_columns=options.get("n_columns", math.ceil(math.sqrt(len(events)))),
            channels=screened.channels,
            rate=rate,
            band=tuple(band),
            scale=np.full(len(screened.channels), scale),
            unit=runs[0].unit,
            frequencies=np.array(list(frequencies.values())),
            passband=passband,
            seconds=window[1],
        )

    return part(~is_test), part(is_test), [*screened.notes, *skipped_events(runs, events)]


def _frequencies(
    runs: Sequence[Run], options: Mapping[str, Any], band: Sequence[float]
) -> dict[str, float]:
    """The frequency of each event that starts a trial, in the keyboard's order."""
    file, found = runs[0].file, sorted({str(event) for run in runs for event in run.events})
    if "events" in options:
        check_events(runs, options["events"])
        frequencies = {event: float(hertz) for event, hertz in options["events"].items()}
    else:
        numbers = [event for event in found if event.replace(".", "", 1).isdecimal()]
        frequencies = {event: float(event) for event in sorted(numbers, key=float)}
        unnamed_epochs = runs[0].spans is not None and len(numbers) < len(found)
        if not frequencies or min(frequencies.values()) <= 1 or unnamed_epochs:
            raise InputError(
                f"{file}: its events ({', '.join(found[:20]) or 'none'}) are not named by their "
                "frequency; map them to Hz under `events`"
            )
    if not 2 <= len(set(frequencies.values())) == len(frequencies) <= MAX_CHARACTERS:
        raise InputError(f"{file}: a speller needs 2 to {MAX_CHARACTERS} different frequencies")
    for event, hertz in frequencies.items():
        if not band[0] <= hertz <= band[1]:
            raise InputError(
                f"{file}: event '{event}' would flicker at {hertz:g} Hz, outside the `band` of "
                f"{band[0]:g} to {band[1]:g} Hz; widen that, or map events to Hz under `events`"
            )
    return frequencies


def _after_blocks(labels: IntArray, n_blocks: int, file: str) -> BoolArray:
    """The k-th trial of each character belongs to block k."""
    blocks = np.array([np.sum(labels[:index] == label) for index, label in enumerate(labels)])
    if blocks.max() < n_blocks:
        raise InputError(f"{file}: `calibration_blocks` is {n_blocks}, which leaves no test block")
    return blocks >= n_blocks


def _room(run: Run, event: int, latency: int, length: int, options: Mapping[str, Any]) -> int:
    """How many samples of flicker follow the window's start."""
    (first, end), start = run.span(event), run.onsets[event] + latency
    if start < first or start + length > end:
        raise InputError(
            f"{run.file}: the `window` of the trial at sample {run.onsets[event]} "
            "reaches outside the recorded signal"
        )
    # An epoch is taken to end with the flicker. In a continuous file, only the window is known to.
    seconds = options.get("stimulus_seconds") or run.stimulus_seconds
    seconds = min(seconds or (0 if run.spans is None else math.inf), LONGEST_CALIBRATION_SECONDS)
    return max(length, min(end - start, round(seconds * run.rate) - latency))
