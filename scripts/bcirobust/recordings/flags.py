"""Which P300 flashes a recording flags as showing the user's character."""

import mne
import numpy as np

from bcirobust.arrays import BoolArray, IntArray
from bcirobust.recordings import events
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.events import Sources
from bcirobust.recordings.recording import TARGET_FLAGS, Recording


def flagged_at(onsets: IntArray, flags: IntArray, rate: float) -> BoolArray:
    """Whether a flag comes with each flash."""
    reach, ordered = max(1, round(events.SAME_MOMENT_SECONDS * rate)), np.sort(flags)
    return np.searchsorted(ordered, onsets - reach) < np.searchsorted(
        ordered, onsets + reach, "right"
    )


def target_flags(
    recording: Recording, entry: DatasetEntry, offered: Sources, onsets: IntArray
) -> BoolArray | None:
    name = entry.target_channel or TARGET_FLAGS
    if entry.target_events:
        marks = (events.cues_in(source, entry.target_events.__contains__) for source in offered)
        flagged = next((source.onsets for source in marks if len(source)), np.zeros(0, int))
        is_target = flagged_at(onsets, flagged, recording.content.info["sfreq"])
    elif isinstance(recording.content, mne.BaseEpochs):
        return None
    elif entry.target_channel or name in recording.content.ch_names:
        values = events.channel(recording, name)
        is_high = values > np.nanmax(values) / 2
        is_target = is_high.take(onsets, mode="clip") | is_high.take(onsets + 1, mode="clip")
    else:
        return None
    return is_target if is_target.any() else None
