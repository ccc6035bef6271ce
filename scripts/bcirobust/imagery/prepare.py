"""From recordings to motor-imagery trials."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

import numpy as np

from bcirobust.errors import InputError, listed
from bcirobust.imagery.trials import RecordedImagery
from bcirobust.recordings.cuts import Cut, cut_windows
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.reading import Reading
from bcirobust.recordings.receipt import Receipt
from bcirobust.recordings.recording import Recording
from bcirobust.recordings.run import Run, read_runs
from bcirobust.recordings.selection import Needs, Selection, select, select_for
from bcirobust.recordings.split import made_explicit
from bcirobust.recordings.trials import shared_fields

LEAD_SECONDS = 8.0
"""How much of the signal before a trial is kept for the filter and the standardiser."""


def prepare(
    recordings: Iterable[Recording], entry: DatasetEntry, window: Sequence[float], subject: str
) -> tuple[RecordedImagery, Receipt]:
    """The subject's trials, and an account of every cue."""
    runs = read_runs(recordings, entry, entry.events.__contains__ if entry.events else _is_class)
    class_of = entry.events or _own_classes(runs, entry)
    classes = sorted(set(class_of.values()))
    if len(classes) < 2:
        raise InputError(f"{runs[0].file}: a decoder needs two classes, and has {listed(classes)}")
    cuts = _windows(runs, class_of, window)
    selection, receipt = select(runs, cuts, entry, classes=classes)
    reading = Reading.of(made_explicit(runs, entry), {"window": list(window)})
    return _trials(selection, cuts, classes, reading, subject), receipt


def read_for(
    needs: Needs,
    classes: Sequence[str],
    recordings: Iterable[Recording],
    entry: DatasetEntry,
    window: Sequence[float],
) -> RecordedImagery:
    """All sound trials, for a decoder of these classes.

    Without `events`, cues are those that are named after a class; failing that, all epochs.
    """
    recordings = list(recordings)
    class_of = entry.events or {name: name for name in classes}
    if set(class_of.values()).isdisjoint(classes):
        raise InputError(
            f"`events` names none of the decoder's classes, which are {listed(classes)}"
        )
    runs = read_runs(recordings, entry, class_of.__contains__, whole=False)
    if not any(len(run.cues) for run in runs):
        runs = read_runs(recordings, entry, _is_class, whole=False)
        class_of = _own_classes(runs, entry)
    cuts = _windows(runs, class_of, window)
    reading = Reading.of(entry, {"window": list(window)})
    return _trials(select_for(needs, runs, cuts, entry), cuts, classes, reading, "")


def _windows(
    runs: Sequence[Run], class_of: Mapping[str, str], window: Sequence[float]
) -> list[Cut]:
    delay, length = round(window[0] * runs[0].rate), round((window[1] - window[0]) * runs[0].rate)
    return [cut for run in runs for cut in cut_windows(run, class_of, delay, length)]


def _trials(
    selection: Selection[Cut],
    all_cuts: Sequence[Cut],
    classes: Sequence[str],
    reading: Reading,
    subject: str,
) -> RecordedImagery:
    ends = {
        run: np.array([cut.end for cut in own]) for run, own in groupby(all_cuts, lambda c: c.run)
    }
    starts = [_lead_start(cut, ends[cut.run], selection.channels) for cut in selection.cuts]
    lengths = np.array([cut.end for cut in selection.cuts]) - starts
    signals = np.zeros((len(lengths), len(selection.channels), lengths.max()), np.float32)
    for signal, cut, start in zip(signals, selection.cuts, starts, strict=True):
        signal[:, start - cut.end :] = cut.signal(selection.channels, start)
    return RecordedImagery(
        **shared_fields(selection, classes, subject, reading),
        signals=signals,
        lengths=lengths,
        sessions=np.array([cut.run.session for cut in selection.cuts]),
        is_test=selection.is_test,
        window=tuple(reading.settings["window"]),
    )


def _is_class(event: str) -> bool:
    return not event.lower().startswith(("bad", "edge"))


def _own_classes(runs: Sequence[Run], entry: DatasetEntry) -> dict[str, str]:
    """Epochs and public datasets name their classes; a continuous file has other events too."""
    if entry.source == "recordings" and not runs[0].layout:
        raise InputError(
            f"{runs[0].file}: say under `events` which of its events are cues, and of which class; "
            f"it has {runs[0].offered.summary()}"
        )
    return {event: event for run in runs for event in run.cues.counts}


def _lead_start(cut: Cut, ends: np.ndarray, channels: Sequence[str]) -> int:
    """A trial's lead stops at the trial before it, and at anything unsound."""
    earliest = max([cut.start - round(LEAD_SECONDS * cut.run.rate), *ends[ends < cut.end]])
    return cut.finite_between(channels, earliest, cut.end)[0]
