"""A dataset entry from one recording. What the file cannot tell is left to fill in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import mne
import numpy as np

from bcirobust.channels import is_electrode, standard_name
from bcirobust.errors import listed
from bcirobust.inspection import matrix
from bcirobust.inspection.offers import Offer
from bcirobust.recordings.entry import FILL_IN
from bcirobust.recordings.recording import Events, Recording

FLASH_SECONDS, FEWEST_FLASH_CODES = 0.6, 4
"""So many kinds of event that follow each other faster than this are taken for flashes."""

# Besides words: PhysioNet's rest; GDF's idling, trial starts, unknown cue and artefacts; and
# OpenViBE's structure (32769 to 32780), rest (33024) and target flags.
_NO_CUE = re.compile(
    r"^(T0|0|27[67]|768|78[13-6]|800|1010|1023|107\d|108\d|327[67]\d|32780|33024|3328[2-6])$"
    r"|(^|[^a-z])(rest|idle|relax|base|fix|cross|start|begin|end|stop|pause|break|bad|edge|boundary"
    r"|segment|response|button|ping)|label_00|(non|_|^)target$",
    re.IGNORECASE,
)
_GDF_CLASSES = {"769": "left_hand", "770": "right_hand", "771": "feet", "772": "tongue"}
_MOVEMENT = re.compile(r"left|right|hand|feet|foot|tongue|^T[12]$|^7(69|7[012])$", re.IGNORECASE)
_MOTOR_SITES = {"C3", "C4", "FC3", "FC4", "CP3", "CP4"}
_FREQUENCY = re.compile(r"(\d+\.?\d*) ?(hz)?", re.IGNORECASE)


@dataclass(frozen=True)
class Guess:
    entry: dict[str, Any]
    hints: list[str] = field(default_factory=list)


def guess(recording: Recording, found: Sequence[Offer], channels: Sequence[str]) -> Guess:
    candidates = [(offer, _cues(offer.events)) for offer in found]
    usable = [(offer, cues) for offer, cues in candidates if len(cues.counts) > 1]
    if not usable:
        return Guess(
            {"paradigm": FILL_IN, "events": FILL_IN}, ["No two kinds of event look like cues."]
        )
    rate = recording.content.info["sfreq"]
    offer, cues = max(usable, key=lambda pair: _promise(pair[0], pair[1], rate))
    keys = offer.keys if len(found) > 1 or not offer.is_default else {}
    is_epochs = isinstance(recording.content, mne.BaseEpochs)
    if _are_flashes(cues, rate) and (not is_epochs or np.median(np.diff(cues.onsets)) > 1):
        entry, hints = matrix.guess(
            recording, cues, [other for other in found if other is not offer], offer.events
        )
        return Guess({"paradigm": "p300"} | keys | entry, hints)
    guessed = _cued(list(cues.counts), channels, rate)
    if others := [name for name in offer.events.counts if name not in cues.counts]:
        guessed.hints.append(f"Not taken for trials: {listed(others)}.")
    return Guess({"paradigm": guessed.entry.pop("paradigm")} | keys | guessed.entry, guessed.hints)


def _cues(events: Events) -> Events:
    """The largest set of kinds that come about equally often, and not just in a fixed order."""
    counts = {name: n for name, n in events.counts.items() if n > 1 and not _NO_CUE.search(name)}
    groups = [
        [name for name, n in counts.items() if least <= n < 1.9 * least]
        for least in counts.values()
    ]
    kept = [events.take(np.isin(events.names, group)) for group in groups if len(group) > 1]
    nothing = events.take(np.zeros(0, int))
    return max(
        kept, key=lambda cues: (not _is_cyclic(cues), len(cues.counts), len(cues)), default=nothing
    )


def _is_cyclic(cues: Events) -> bool:
    period = len(cues.counts)
    return bool((cues.names[period:] == cues.names[:-period]).all())


def _are_flashes(cues: Events, rate: float) -> bool:
    is_fast = np.median(np.diff(cues.onsets)) < FLASH_SECONDS * rate
    return bool(is_fast and len(cues.counts) >= FEWEST_FLASH_CODES)


def _promise(offer: Offer, cues: Events, rate: float) -> tuple[int, ...]:
    """How likely this is the experiment's own source. An echo has other messages mixed in."""
    return (
        _are_flashes(cues, rate),
        offer.is_listed,
        len(cues.counts),
        len(cues) / len(offer.events) > 0.3,
    )


def _cued(names: Sequence[str], channels: Sequence[str], rate: float) -> Guess:
    """SSVEP or imagery, by the events' names, and else by where the electrodes are."""
    sites = {standard_name(name) for name in channels if is_electrode(name)}
    stated = {name: float(match[1]) for name in names if (match := _FREQUENCY.fullmatch(name))}
    is_counter = all(map(str.isdecimal, names)) and int(names[-1]) - int(names[0]) < len(names)
    are_frequencies = len(stated) == len(names) and all(4 < hz < rate / 2 for hz in stated.values())
    is_movement, is_motor = any(map(_MOVEMENT.search, names)), bool(sites & _MOTOR_SITES)
    is_visual = any(site.startswith(("O", "PO")) for site in sites)
    may_be_codes = all(map(str.isdecimal, names)) and (is_counter or is_motor)
    if are_frequencies and not may_be_codes:
        events = dict(sorted(stated.items(), key=lambda item: item[1]))
        return Guess(
            {"paradigm": "ssvep", "events": events}, ["The events' names are taken for Hz."]
        )
    if sites and not is_movement and not is_motor:
        hint = (
            "Give each event's flicker frequency in Hz, and set `ssvep.window` to when it flickers."
        )
        return Guess({"paradigm": "ssvep", "events": dict.fromkeys(names, FILL_IN)}, [hint])
    classes = {name: _GDF_CLASSES.get(name, name) for name in names}
    if is_movement or (is_motor and not is_visual):
        return Guess({"paradigm": "imagery", "events": classes})
    hint = "The paradigm is imagery or ssvep. For ssvep, map each event to its frequency in Hz."
    return Guess({"paradigm": FILL_IN, "events": classes}, [hint])
