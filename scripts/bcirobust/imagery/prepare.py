"""From recordings to motor-imagery trials."""

from collections.abc import Iterable, Sequence

import numpy as np

from bcirobust.errors import InputError, listed
from bcirobust.imagery.trials import ImageryTrials
from bcirobust.recordings.cuts import Cut, cut_windows
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.receipt import Receipt
from bcirobust.recordings.recording import Recording
from bcirobust.recordings.run import Run, read_runs
from bcirobust.recordings.selection import select

LEAD_SECONDS = 8.0
"""How much of the signal before a trial is kept for the filter and the standardiser."""


def prepare(
    recordings: Iterable[Recording],
    entry: DatasetEntry,
    *,
    window: Sequence[float],
    subject: str = "1",
) -> tuple[ImageryTrials, Receipt]:
    """The subject's trials, and an account of every cue."""
    runs = read_runs(recordings, entry, entry.events.__contains__ if entry.events else _is_class)
    class_of, rate = entry.events or _own_classes(runs, entry), runs[0].rate
    classes = sorted(set(class_of.values()))
    if len(classes) < 2:
        raise InputError(f"{runs[0].file}: a decoder needs two classes, and has {listed(classes)}")
    delay, length = round(window[0] * rate), round((window[1] - window[0]) * rate)
    cuts = [cut for run in runs for cut in cut_windows(run, class_of, delay, length)]
    selection = select(runs, cuts, entry, classes=classes)
    ends = {run: np.array([cut.end for cut in cuts if cut.run is run]) for run in runs}
    starts = [_lead_start(cut, ends[cut.run], selection.channels) for cut in selection.cuts]
    lengths = np.array([cut.end for cut in selection.cuts]) - starts
    signals = np.zeros((len(lengths), len(selection.channels), lengths.max()), np.float32)
    for signal, cut, start in zip(signals, selection.cuts, starts, strict=True):
        signal[:, start - cut.end :] = cut.signal(selection.channels, start)
    trials = ImageryTrials(
        signals=signals,
        labels=np.array([classes.index(cut.label) for cut in selection.cuts]),
        subjects=np.full(len(signals), subject),
        sessions=np.array([cut.run.session for cut in selection.cuts]),
        is_test=selection.is_test,
        classes=tuple(classes),
        channels=selection.channels,
        rate=rate,
        lengths=lengths,
        window=tuple(window),
        unit=runs[0].unit,
    )
    return trials, selection.receipt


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
