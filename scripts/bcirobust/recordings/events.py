"""A recording's sources of events, and the one that its trials come from."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import mne
import numpy as np

from bcirobust.errors import InputError, listed, suggestion
from bcirobust.recordings import triggers
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.recording import Events, Recording

IsCue = Callable[[str], bool]
"""Whether an event of this name starts a trial, or is a flash."""

ANNOTATIONS = "the annotations"
SAME_MOMENT_SECONDS = 0.02
_COMBINED = ("STI101", "STI 014")
_BIOSEMI_TRIGGER = 0xFFFF
"""BioSemi keeps the amplifier's status in the bits above these."""


@dataclass(frozen=True)
class Sources:
    named: list[Events]
    """Those that the user pointed to, in their order of precedence."""
    found: list[Events]
    """The annotations, then the stim channels and streams."""

    def __iter__(self) -> Iterator[Events]:
        return iter([*self.named, *self.found])

    def summary(self) -> str:
        parts = [f"{events.summary()} in {events.source}" for events in self if len(events)]
        return "; ".join(parts) or "none"


def sources(recording: Recording, entry: DatasetEntry, is_cue: IsCue) -> Sources:
    content = recording.content
    named = [_by_tag(events, is_cue) for events in recording.listed_events]
    if isinstance(content, mne.BaseEpochs):
        return Sources([], [of_epochs(content)])
    if entry.stim_channel:
        named.append(of_channel(recording, entry.stim_channel, is_cue))
    marks, rate = content.annotations, content.info["sfreq"]
    annotated = Events.of(ANNOTATIONS, (marks.onset - content.first_time) * rate, marks.description)
    channels = [
        of_channel(recording, name, is_cue)
        for name in _stim_channels(content)
        if name not in (entry.stim_channel, entry.target_channel)
    ]
    return Sources(named, [annotated, *channels, *recording.other_events])


def of_epochs(epochs: Any) -> Events:
    """At their samples in the recording that the epochs were cut from, in the epochs' order."""
    names = {code: name for name, code in epochs.event_id.items()}
    labels = np.array([names[code] for code in epochs.events[:, 2]], str)
    return Events("the epochs", epochs.events[:, 0], labels)


def of_channel(recording: Recording, name: str, is_cue: IsCue) -> Events:
    mask = _BIOSEMI_TRIGGER if recording.file.lower().endswith(".bdf") else -1
    rate = recording.content.info["sfreq"]
    for events in recording.other_events:
        if events.source == f"column {name}":
            return events
    return triggers.decode(name, channel(recording, name), rate, is_cue, mask)


def channel(recording: Recording, name: str) -> np.ndarray:
    names = recording.content.ch_names
    if name not in names:
        raise InputError(f"{recording.file}: has no channel '{name}'; {suggestion(name, names)}")
    return recording.content.get_data([names.index(name)])[0]


def _stim_channels(raw: Any) -> list[str]:
    """The combined channel stands for its bit lines."""
    typed = [raw.ch_names[index] for index in mne.pick_types(raw.info, stim=True, exclude=())]
    return [name for name in _COMBINED if name in typed][:1] or typed


def _by_tag(events: Events, is_cue: IsCue) -> Events:
    """mne-bids calls a `left` trial `left/11` where their values differ. It is still `left`."""
    tags = [re.sub(r"/(\d+|na)$", "", name) for name in events.names]
    names = [
        tag if is_cue(tag) and not is_cue(name) else name
        for name, tag in zip(events.names, tags, strict=True)
    ]
    return replace(events, names=np.array(names, str))


def cues_in(events: Events, is_cue: IsCue) -> Events:
    return events.take(np.isin(events.names, list(filter(is_cue, events.counts))))


def choose(file: str, offered: Sources, is_cue: IsCue, rate: float) -> Events:
    """The first named source that has cues; else the found one that has the most kinds of cue.

    Its notes say where another source has cues too, and differs.
    """
    kinds = {events.source: len(cues_in(events, is_cue).counts) for events in offered}
    for events in offered.named if any(kinds.values()) else offered:
        if events.fault:
            raise InputError(f"{file}: {events.source} {events.fault}")
    chosen = next((events for events in offered.named if kinds[events.source]), None)
    if chosen is None:
        most = max(len(cues_in(events, is_cue)) for events in offered.found)
        # A few notes that happen to be named like cues do not stand for a channel that has them
        # all.
        full = [events for events in offered.found if len(cues_in(events, is_cue)) >= most / 2]
        chosen = max(full, key=lambda events: (kinds[events.source], len(events) > 0))
        if kinds[chosen.source] and chosen.source != ANNOTATIONS:
            rivals = [e for e in offered.found[1:] if kinds[e.source] == kinds[chosen.source]]
            _check_unrivalled(file, [cues_in(events, is_cue) for events in rivals], rate)
    notes = list(chosen.notes)
    if offered.named and kinds[chosen.source] and not any(kinds[e.source] for e in offered.named):
        notes.append(f"{offered.named[0].source} has no cue, so they come from {chosen.source}")
    for other in offered:
        if other is not chosen and kinds[other.source]:
            notes += _disagreement(cues_in(chosen, is_cue), cues_in(other, is_cue), rate)
    return replace(chosen, notes=tuple(notes))


def _check_unrivalled(file: str, equals: Sequence[Events], rate: float) -> None:
    def agree(first: Events, second: Events) -> bool:
        return np.array_equal(first.names, second.names) and np.allclose(
            first.onsets, second.onsets, rtol=0, atol=SAME_MOMENT_SECONDS * rate
        )

    if not all(agree(equals[0], other) for other in equals):
        raise InputError(
            f"{file}: {listed(events.source for events in equals)} have different cues; name one "
            "under `stim_channel` or `marker_stream`"
        )


def _disagreement(used: Events, other: Events, rate: float) -> list[str]:
    if len(used) != len(other):
        difference = f"has {len(other)} cues, not {len(used)}"
    elif (used.names != other.names).any():
        difference = f"names {np.sum(used.names != other.names)} of the {len(used)} cues otherwise"
    elif shift := np.abs(used.onsets - other.onsets).max():
        difference = f"has the same cues up to {1000 * shift / rate:.0f} ms apart"
    else:
        return []
    return [
        f"the event sources disagree. Used: {used.source}. "
        f"Not used: {other.source}, which {difference}"
    ]
