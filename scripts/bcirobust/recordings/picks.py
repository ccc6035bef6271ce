"""Which of a recording's channels are EEG. Many formats type them all so, so names have to tell."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from bcirobust.channels import is_electrode, standard_name
from bcirobust.errors import InputError, listed, suggestion
from bcirobust.recordings.entry import DatasetEntry

MARKER = re.compile(r"^STI|^STATUS|TRIG|MARKER|EVENT|^LABEL|^CODE", re.IGNORECASE)
_OTHER_SENSOR = re.compile(
    r"EOG|E[CK]G|EMG|^[VH]EO|^EXG ?\d|^ERG\d|AUX|^ACC|GYR|^MAG|RESP|PHOTO|DIODE|^GSR|^EDA|^TEMP"
    r"|^PLET|PPG|PULSE|SPO2|^ANALOG|^DIGITAL|^OTHER|^AUDIO|^BIP|^DC ?\d|^MISC|^[XYZ](_DIR)?$",
    re.IGNORECASE,
)
_BOOKKEEPING = re.compile(
    r"TIME|COUNT|INDEX|^SAMPLE|PACKET|BATTERY|CQ|QUALITY|IMPED|INTERPOL|VALID|^UNNAMED|^SEQ",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"([A-Z]?|EEG.*?|CH.*?|EXG CHANNEL |ELEC.*?)\d+", re.IGNORECASE)
"""As caps number their electrodes."""


def spellings(names: Sequence[str]) -> dict[str, str]:
    """Each channel's standard name. Two spellings of one electrode both stay as they are."""
    standard = Counter(map(standard_name, names))
    return {
        name: standard_name(name) if standard[standard_name(name)] == 1 else name for name in names
    }


def electrodes(names: Sequence[str]) -> list[str]:
    """Those with electrode names, unless the cap numbers its electrodes, as in E1 to E128."""
    named = [name for name in names if is_electrode(name)]
    unknown = [name for name in names if name not in named and not _is_something_else(name)]
    series = Counter(match[1] for name in unknown if (match := _NUMBERED.fullmatch(name)))
    if not named:
        return unknown
    if max(series.values(), default=0) > len(named):
        return [
            name
            for name in names
            if name in named or (name in unknown and _NUMBERED.fullmatch(name))
        ]
    return named


def _is_something_else(name: str) -> bool:
    return any(pattern.search(name) for pattern in (MARKER, _OTHER_SENSOR, _BOOKKEEPING))


def pick(file: str, info: Any, entry: DatasetEntry) -> tuple[list[str], list[str]]:
    """The channels to use, and those typed as EEG that are not, as the file spells them."""
    spelled = spellings(info["ch_names"])

    def among(name: str, wanted: Sequence[str]) -> bool:
        return name in wanted or spelled[name] in map(standard_name, wanted)

    typed = [
        name
        for name, kind in zip(info["ch_names"], info.get_channel_types(), strict=True)
        if kind == "eeg" and name not in (entry.stim_channel, entry.target_channel)
    ]
    for name in entry.channels or ():
        if not any(among(own, [name]) for own in spelled):
            hint = suggestion(name, spelled.values())
            raise InputError(f"{file}: `channels` names '{name}', which it lacks; {hint}")
    candidates = (
        [n for n in spelled if among(n, entry.channels)] if entry.channels else electrodes(typed)
    )
    used = [name for name in candidates if not among(name, entry.exclude_channels or ())]
    if not used:
        raise InputError(
            f"{file}: no EEG channel is left among {listed(spelled)}; name them under `channels`"
        )
    return used, [] if entry.channels else [name for name in typed if name not in candidates]
