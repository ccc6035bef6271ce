"""A recording as arrays: its EEG channels, its one source of events, and where it is broken."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import mne
import numpy as np

from bcirobust.arrays import BoolArray, FloatArray, IntArray
from bcirobust.channels import standard_name
from bcirobust.errors import InputError, listed, suggestion
from bcirobust.recordings import epochs, events, picks
from bcirobust.recordings.breaks import breaks
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.events import IsCue, Sources
from bcirobust.recordings.flags import target_flags
from bcirobust.recordings.limits import check_size
from bcirobust.recordings.recording import Events, Recording


@dataclass(frozen=True, eq=False)
class Run:
    file: str
    session: str
    run: str
    signals: FloatArray
    """(channels, samples), unfiltered."""
    channels: tuple[str, ...]
    marked_bad: frozenset[str]
    rate: float
    unit: str
    cues: Events
    """The flashes, flicker onsets or imagery cues."""
    others: Events
    """The rest of the cues' source."""
    offered: Sources
    bad_spans: IntArray
    """(spans, 2): first sample and end."""
    boundaries: IntArray
    """The samples that do not follow on the one before."""
    layout: epochs.Layout | None
    """Where the signal is a row of epochs."""
    is_target: BoolArray | None
    """P300: whether each cue is flagged as a target flash."""
    text: str | None
    stimulus_seconds: float | None
    notes: tuple[str, ...]

    def span(self, cue: int) -> tuple[int, int]:
        """First sample and end of the signal that was recorded in one piece with a cue."""
        return self.layout.span(cue) if self.layout else (0, self.signals.shape[1])

    def flaw(self, onset: int, start: int, end: int) -> str:
        """Why the samples from `start` to `end` are no trial of the cue at `onset`, if so."""
        if min(onset, start) < 0 or end > self.signals.shape[1]:
            return "cut off by the start or end of the recording"
        if ((min(onset, start) < self.boundaries) & (self.boundaries < max(onset + 1, end))).any():
            return "across a pause or boundary"
        if ((self.bad_spans[:, 0] < end) & (start < self.bad_spans[:, 1])).any():
            return "in a span that is marked bad"
        return ""

    def sound_around(self, start: int, end: int) -> tuple[int, int]:
        """How far the signal goes on, before and after a trial, without a bad span or boundary."""
        edges = np.r_[0, self.boundaries, self.bad_spans.ravel(), self.signals.shape[1]]
        return int(edges[edges <= start].max()), int(edges[edges >= end].min())


def read_runs(
    recordings: Iterable[Recording], entry: DatasetEntry, is_cue: IsCue, whole: bool = True
) -> list[Run]:
    """One subject's runs. If they are the `whole`, they have each event that the entry names."""
    with mne.use_log_level("warning"):
        runs = [_run(recording, entry, is_cue) for recording in recordings]
    for run in runs:
        if run.rate != runs[0].rate:
            raise InputError(
                f"{run.file}: sampled at {run.rate:g} Hz, but {runs[0].file} at {runs[0].rate:g} Hz"
            )
    if whole:
        _check_named(runs, entry.events or (), [run.cues for run in runs])
    if all(run.is_target is None for run in runs):  # one row's flag may well never come
        _check_named(runs, entry.target_events or (), [e for run in runs for e in run.offered])
    return runs


def _check_named(runs: Sequence[Run], named: Iterable[str], among: Sequence[Events]) -> None:
    """An event that the config names and no file has is a misspelling, not an empty class."""
    found = {name for source in among for name in source.counts}
    everywhere = {name: e.source for run in runs for e in run.offered for name in e.counts}
    for name in named:
        if name in found:
            continue
        if name in everywhere:
            cause = f"it is in {everywhere[name]}, but the cues come from {runs[0].cues.source}"
        else:
            cause = suggestion(name, everywhere) if everywhere else "it has no events at all"
            cause += "" if found else ". `bcirobust inspect` shows where its events are"
        raise InputError(f"{runs[0].file}: has no event '{name}'; {cause}")


def _run(recording: Recording, entry: DatasetEntry, is_cue: IsCue) -> Run:
    content, file = recording.content, recording.file
    rate, is_epochs = content.info["sfreq"], isinstance(content, mne.BaseEpochs)
    n_samples = len(content.times) * (len(content.events) if is_epochs else 1)
    check_size(file, len(content.ch_names), n_samples)
    names, left_out = picks.pick(file, content.info, entry)
    if is_epochs:
        content = epochs.in_time_order(content)
        recording = replace(recording, content=content)
    offered = events.sources(recording, entry, is_cue)
    chosen = events.choose(file, offered, is_cue, rate)
    signals, layout = _projected(content).get_data(names), None
    if not is_epochs:
        bad_spans, boundaries = breaks(recording)
    elif entry.paradigm == "p300":
        signals, chosen = epochs.stitched(content, signals, chosen, file)
        bad_spans, boundaries = epochs.bad_spans(content, chosen.onsets), np.zeros(0, int)
        offered, chosen = Sources([], [chosen]), chosen.take(np.argsort(chosen.onsets))
    else:
        signals, chosen, layout = epochs.in_a_row(content, signals, chosen)
        bad_spans, boundaries = epochs.bad_spans(content, chosen.onsets), np.zeros(0, int)
    is_wanted = np.isin(chosen.names, list(filter(is_cue, chosen.counts)))
    is_first = ~_repeats_exactly(chosen)
    cues, spelled = chosen.take(is_wanted & is_first), picks.spellings(content.ch_names)
    notes = [*recording.notes, *chosen.notes]
    if n_twice := np.sum(is_wanted & ~is_first):
        notes.append(f"{n_twice} of its cues are marked twice, and count once")
    if not len(cues):
        notes.append(f"gives no trial. Its events are {offered.summary()}")
    return Run(
        file=file,
        session=recording.session,
        run=recording.run,
        signals=signals,
        channels=tuple(spelled[name] for name in names),
        marked_bad=frozenset(spelled[name] for name in content.info["bads"]),
        rate=rate,
        unit=recording.unit,
        cues=cues,
        others=chosen.take(~is_wanted),
        offered=offered,
        bad_spans=bad_spans,
        boundaries=boundaries,
        layout=layout and layout.take(is_wanted & is_first),
        is_target=target_flags(recording, entry, offered, cues.onsets),
        text=recording.text,
        stimulus_seconds=recording.stimulus_seconds,
        notes=(
            *(f"{PurePath(file).name}: {note.removesuffix('.')}." for note in notes),
            *_channel_notes(spelled.values(), left_out, entry),
        ),
    )


def _projected(content: Any) -> Any:
    """With its projectors applied, as MNE applies them to epochs."""
    if all(projector["active"] for projector in content.info["projs"]):
        return content
    return content.copy().load_data().apply_proj()


def _repeats_exactly(source: Events) -> BoolArray:
    pairs = np.rec.fromarrays([source.onsets, source.names])
    return ~np.isin(np.arange(len(source)), np.unique(pairs, return_index=True)[1])


def _channel_notes(
    present: Iterable[str], left_out: Sequence[str], entry: DatasetEntry
) -> list[str]:
    notes, names = [], set(present)
    if left_out:
        notes.append(
            f"Left out, as they are not named like electrodes: {listed(left_out, 99)}. "
            "To use one, list it with the others under `channels`."
        )
    absent = [n for n in entry.exclude_channels or () if not {n, standard_name(n)} & names]
    return notes + [
        f"`exclude_channels` names {name}, which a file does not have." for name in absent
    ]
