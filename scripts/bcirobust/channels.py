"""Electrode names and positions."""

import re
from collections.abc import Sequence
from functools import cache

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError, listed

_STANDARD = re.compile(r"(N|FP|AF|F|FC|FT|C|T|CP|TP|P|PO|O|I)(Z|\d{1,2})")
_SITE = (
    r"(?:(?:N|NF?P|FP|AF|AFP|AFF|F|FF[CT]|F[CT]|FCC|FTT|C|CCP|T|TTP|CP|TP|CPP|TPP|P|PPO|PO|POO|O|OI|I)"
    r"(?:Z|[1-9]|10)H?|(?:A|M|CB)[12])"
)
_REFERENCE = rf"[ :_-]+(?:{_SITE}|REF|LE|AVG?|AR|CAR|CLE|A1A2)"
_UNIT = r" ?[(\[].*[)\]]"
_ELECTRODE = re.compile(rf"(?:(?:EEG|RAW)[ .:_-]*)?{_SITE}(?:{_REFERENCE})?(?:{_UNIT})?")


def standard_name(name: str) -> str:
    """The 10-10 spelling of `C3..`, `CZ` or `EEG Fp1-Ref`. Any other name stays as it is."""
    bare = re.sub(r"^EEG[ .:_-]+|-REF$", "", name.upper().strip(". "))
    return bare.replace("Z", "z").replace("FP", "Fp") if _STANDARD.fullmatch(bare) else name


def is_electrode(name: str) -> bool:
    """Whether it names a site of the 10-05 system, with or without its reference."""
    return bool(_ELECTRODE.fullmatch(name.upper().strip(". ")))


def rows_of(wanted: Sequence[str], present: Sequence[str]) -> list[int]:
    """Where each wanted channel is, however either side spells an electrode."""
    rows = {standard_name(name): row for row, name in enumerate(present)}
    rows |= {name: row for row, name in enumerate(present)}
    if missing := [name for name in wanted if name not in rows and standard_name(name) not in rows]:
        raise InputError(
            f"the decoder needs {listed(missing)}, which the recording lacks or has no usable "
            f"signal in; it has {listed(present)}"
        )
    return [rows[name if name in rows else standard_name(name)] for name in wanted]


def mirror_order(names: Sequence[str]) -> list[int] | None:
    """For each electrode, the index of the one opposite; None unless the montage is symmetric."""
    opposite = []
    for name in names:
        if not (match := _STANDARD.fullmatch(name.upper())):
            return None
        number = match[2]
        if number != "Z":
            name = name.removesuffix(number) + str(int(number) + (1 if int(number) % 2 else -1))
        opposite.append(name)
    symmetric = set(opposite) == set(names) and opposite != list(names)
    return [names.index(name) for name in opposite] if symmetric else None


@cache
def positions() -> dict[str, FloatArray]:
    """Where each standard electrode lies on a spherical head, in metres."""
    import mne

    return dict(mne.channels.make_standard_montage("spherical_1005").get_positions()["ch_pos"])
