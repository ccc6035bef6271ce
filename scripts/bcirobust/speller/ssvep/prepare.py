"""From recordings to SSVEP trials."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError, listed
from bcirobust.filters import band_pass_matrix
from bcirobust.recordings.cuts import Cut, cut_windows
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.limits import MAX_CHARACTERS
from bcirobust.recordings.receipt import Receipt
from bcirobust.recordings.recording import Recording
from bcirobust.recordings.run import Run, read_runs
from bcirobust.recordings.selection import Selection, select
from bcirobust.speller.passband import Mains, Passband
from bcirobust.speller.trials import SsvepTrials
from bcirobust.typical import typical

LONGEST_CALIBRATION_SECONDS = 6


def prepare(
    recordings: Iterable[Recording],
    entry: DatasetEntry,
    *,
    band: Sequence[float],
    window: Sequence[float],
    calibration_blocks: int,
    mains: Mains = "auto",
    trim_band: bool = True,
) -> tuple[SsvepTrials, SsvepTrials, Receipt]:
    """Calibration trials, test trials, and an account of every cue."""
    runs = read_runs(recordings, entry, entry.events.__contains__ if entry.events else _is_number)
    rate, hertz_of = runs[0].rate, _frequencies(runs, entry, band)
    key_of = {event: (entry.characters or {}).get(event, event) for event in hertz_of}
    targets = _targets(key_of, hertz_of, runs[0].file)
    # 0.13 to 1.38 s at 250 Hz is samples 32 to 344, as in the paper.
    latency, length = (math.floor(s * rate + 1e-6) for s in (window[0], window[1] - window[0]))
    cuts = [cut for run in runs for cut in cut_windows(run, key_of, latency, length)]
    selection = select(
        runs, cuts, entry, classes=list(targets), calibration_blocks=calibration_blocks
    )

    def signals(members: Sequence[Cut], n_samples: int) -> FloatArray:
        # The victim's filter removes an offset anyway; gone now, it costs float32 no precision.
        stacked = np.array(
            [cut.signal(selection.channels, end=cut.start + n_samples) for cut in members]
        )
        return stacked - stacked[..., :length].mean(axis=2, keepdims=True)

    calibration, test = selection.part(test=False), selection.part(test=True)
    flicker = signals(calibration, min(_room(cut, selection, entry) for cut in calibration))
    passband = Passband.of(list(flicker), rate, band, mains, trim_band, list(targets.values()))
    matrix = band_pass_matrix(length, passband.band, rate, passband.notches)
    scale = np.sqrt(typical((flicker[..., :length] @ matrix).var(axis=(1, 2))))

    def trials(members: Sequence[Cut], values: FloatArray) -> SsvepTrials:
        return SsvepTrials(
            signals=(values / scale).astype(np.float32),
            labels=np.array([list(targets).index(cut.label) for cut in members]),
            characters=tuple(targets),
            n_columns=entry.n_columns or math.ceil(math.sqrt(len(targets))),
            channels=selection.channels,
            rate=rate,
            band=passband.band,
            notches=passband.notches,
            scale=np.full(len(selection.channels), scale),
            unit=runs[0].unit,
            frequencies=np.array(list(targets.values())),
            passband=matrix,
            seconds=window[1],
        )

    receipt = replace(selection.receipt, passband=vars(passband))
    return trials(calibration, flicker), trials(test, signals(test, length)), receipt


def _is_number(name: str) -> bool:
    return name.replace(".", "", 1).isdecimal()


def _frequencies(
    runs: Sequence[Run], entry: DatasetEntry, band: Sequence[float]
) -> dict[str, float]:
    """The frequency of each event that starts a trial, in the keyboard's order."""
    file = runs[0].file
    if entry.events:
        frequencies = {event: float(hertz) for event, hertz in entry.events.items()}
    else:
        numbers = {name for run in runs for name in run.cues.counts}
        frequencies = {
            event: float(event) for event in sorted(numbers, key=lambda n: (float(n), n))
        }
        has_other_epochs = any(run.layout and len(run.others) for run in runs)
        if not frequencies or min(frequencies.values()) <= 1 or has_other_epochs:
            raise InputError(
                f"{file}: its events ({runs[0].offered.summary()}) are not named by their "
                "frequency; map them to Hz under `events`"
            )
    for event, hertz in frequencies.items():
        if not band[0] <= hertz <= band[1]:
            raise InputError(
                f"{file}: event '{event}' would flicker at {hertz:g} Hz, outside the `band` of "
                f"{band[0]:g} to {band[1]:g} Hz; widen that, or map events to Hz under `events`"
            )
    return frequencies


def _targets(key_of: dict[str, str], hertz_of: dict[str, float], file: str) -> dict[str, float]:
    """Each key's frequency. Keys may share one, and then differ in their phase."""
    targets = {key: hertz_of[event] for event, key in key_of.items()}
    if mixed := [key for event, key in key_of.items() if targets[key] != hertz_of[event]]:
        raise InputError(f"{file}: `characters` gives {listed(mixed)} to several frequencies")
    if not 2 <= len(targets) <= MAX_CHARACTERS:
        raise InputError(f"{file}: a speller needs 2 to {MAX_CHARACTERS} targets")
    return targets


def _room(cut: Cut, selection: Selection[Cut], entry: DatasetEntry) -> int:
    """How many samples of a calibration trial's own flicker follow its window's start."""
    run = cut.run
    # An epoch is taken to end with the flicker. In a continuous file, only the window is known to.
    seconds = entry.stimulus_seconds or run.stimulus_seconds or (math.inf if run.layout else 0)
    end = cut.onset + round(min(seconds, LONGEST_CALIBRATION_SECONDS) * run.rate)
    onsets = run.cues.onsets + (run.layout.shifts - cut.shift if run.layout else 0)
    end = min([end, *onsets[onsets >= cut.end - (cut.start - cut.onset)]])
    return cut.finite_between(selection.channels, cut.start, end)[1] - cut.start
