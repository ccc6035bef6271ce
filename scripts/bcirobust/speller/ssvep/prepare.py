"""From recordings to SSVEP trials."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bcirobust.errors import InputError, listed
from bcirobust.recordings.cuts import Cut, cut_windows
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.limits import MAX_CHARACTERS
from bcirobust.recordings.reading import Reading
from bcirobust.recordings.receipt import Receipt
from bcirobust.recordings.recording import Recording
from bcirobust.recordings.run import Run, read_runs
from bcirobust.recordings.selection import Needs, Selection, select, select_for
from bcirobust.recordings.trials import shared_fields
from bcirobust.settings import SsvepSettings
from bcirobust.speller.recorded import RecordedSsvep

LONGEST_CALIBRATION_SECONDS = 6


def prepare(
    recordings: Iterable[Recording], entry: DatasetEntry, settings: SsvepSettings, subject: str
) -> tuple[RecordedSsvep, RecordedSsvep, Receipt]:
    """Calibration trials, test trials, and an account of every cue."""
    runs = read_runs(recordings, entry, entry.events.__contains__ if entry.events else _is_number)
    hertz_of = _frequencies(runs, entry, settings.band)
    key_of = {event: (entry.characters or {}).get(event, event) for event in hertz_of}
    targets = _targets(key_of, hertz_of, runs[0].file)
    selection, receipt = select(
        runs,
        _windows(runs, key_of, settings),
        entry,
        classes=list(targets),
        calibration_blocks=settings.calibration_blocks,
    )
    events = {event: str(hertz) for event, hertz in hertz_of.items()}
    reading = Reading.of(entry.model_copy(update={"events": events}), settings.plain("window"))
    calibration, test = selection.part(test=False), selection.part(test=True)
    flicker = min(_room(cut, selection, entry) for cut in calibration.cuts)
    return (
        _trials(calibration, targets, reading, subject, flicker),
        _trials(test, targets, reading, subject),
        receipt,
    )


def read_for(
    needs: Needs,
    targets: Mapping[str, float],
    recordings: Iterable[Recording],
    entry: DatasetEntry,
    settings: SsvepSettings,
) -> RecordedSsvep:
    """All sound trials, for a decoder of these keys and frequencies. Events label them."""
    events = entry.events or {}
    runs = read_runs(recordings, entry, events.__contains__, whole=False)
    key_at = {hertz: key for key, hertz in targets.items()}
    keys = {event: (entry.characters or {}).get(event, event) for event in events}
    key_of = {
        event: key
        if targets.get(key) == float(events[event])
        else key_at.get(float(events[event]), "")
        for event, key in keys.items()
    }
    selection = select_for(needs, runs, _windows(runs, key_of, settings), entry)
    return _trials(selection, targets, Reading.of(entry, settings.plain("window")), "")


def _windows(runs: Sequence[Run], key_of: Mapping[str, str], settings: SsvepSettings) -> list[Cut]:
    start, end = settings.window
    # 0.13 to 1.38 s at 250 Hz is samples 32 to 344, as in the paper.
    latency, length = (math.floor(s * runs[0].rate + 1e-6) for s in (start, end - start))
    return [cut for run in runs for cut in cut_windows(run, key_of, latency, length)]


def _trials(
    selection: Selection[Cut],
    targets: Mapping[str, float],
    reading: Reading,
    subject: str,
    n_samples: int | None = None,
) -> RecordedSsvep:
    """Of `n_samples`, or else as long as the window."""
    cuts = selection.cuts
    window_samples = int(cuts[0].end - cuts[0].start)
    length = n_samples or window_samples
    return RecordedSsvep(
        **shared_fields(selection, list(targets), subject, reading),
        signals=np.array([cut.signal(selection.channels, end=cut.start + length) for cut in cuts]),
        lengths=np.full(len(cuts), length),
        n_columns=reading.entry.n_columns or math.ceil(math.sqrt(len(targets))),
        window_samples=window_samples,
        frequencies=np.array(list(targets.values())),
        seconds=reading.settings["window"][1],
    )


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
