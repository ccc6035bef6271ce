"""Every place in a recording that may hold its events, and the config keys that select it."""

from dataclasses import dataclass, field

import mne

from bcirobust.recordings import events, picks
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.recording import TARGET_FLAGS, Events, Recording


@dataclass(frozen=True)
class Offer:
    events: Events
    keys: dict[str, str] = field(default_factory=dict)
    is_default: bool = True
    """Whether a run would look here without these keys."""
    is_listed: bool = False
    """Whether it goes before all that are not."""


def offers(recording: Recording) -> list[Offer]:
    """Those that hold something. Channels count by their name too, whatever their type."""
    sources = events.sources(recording, DatasetEntry(source="recordings"), _may_be_cue)
    found = [Offer(source, is_listed=True) for source in sources.named]
    found += [Offer(source, _keys(source)) for source in sources.found]
    if not isinstance(recording.content, mne.BaseEpochs):
        seen = {offer.keys.get("stim_channel") for offer in found} | {TARGET_FLAGS}
        types = dict(
            zip(recording.content.ch_names, recording.content.get_channel_types(), strict=True)
        )
        found += [
            Offer(events.of_channel(recording, name, _may_be_cue), {"stim_channel": name}, False)
            for name, kind in types.items()
            if name not in seen and (kind == "stim" or picks.MARKER.search(name))
        ]
    return [offer for offer in found if len(offer.events) or offer.events.fault]


def _may_be_cue(name: str) -> bool:
    """Bits above a port's eight may be a button's, and `left/11` may be a kind of `left`."""
    return int(name) < 256 if name.isdecimal() else "/" not in name


def _keys(source: Events) -> dict[str, str]:
    kind, _, name = source.source.partition(" ")
    key = {"channel": "stim_channel", "column": "stim_channel", "stream": "marker_stream"}.get(kind)
    return {key: name} if key else {}
