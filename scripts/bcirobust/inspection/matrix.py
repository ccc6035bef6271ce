"""A P300 entry from the flash codes: the keyboard's size, and where the target flags are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bcirobust.arrays import BoolArray, IntArray
from bcirobust.inspection.offers import Offer
from bcirobust.recordings.entry import FILL_IN
from bcirobust.recordings.flags import flagged_at
from bcirobust.recordings.formats.bci2000 import Header
from bcirobust.recordings.recording import TARGET_FLAGS, Events, Recording
from bcirobust.speller.p300.rounds import between_pauses


def guess(
    recording: Recording, flashes: Events, others: Sequence[Offer], source: Events
) -> tuple[dict[str, Any], list[str]]:
    """The entry's keys, and hints. `source` is what the flashes were taken from."""
    code_of = _codes(list(flashes.counts))
    codes, n_codes = np.array([code_of[name] for name in flashes.names]), len(code_of)
    entry: dict[str, Any] = {}
    if any(name != str(code) for name, code in code_of.items()):
        entry["events"] = code_of
    sizes = [len(block) for block in between_pauses(flashes.onsets)]
    if len(sizes) == 1 or np.median(sizes) <= n_codes:  # no pause tells where a character ends
        entry["repeats"] = FILL_IN
    keys, is_target = _target_flags(recording, flashes, others, source)
    if is_target is None:
        hint = (
            "Give the keys row by row, whether code 1 is a row or a column, and what was spelled."
        )
        matrix = _keys(recording, n_codes // 2, n_codes - n_codes // 2)
        return entry | {"matrix": matrix, "code_order": FILL_IN, "text": FILL_IN}, [hint]
    if (n_rows := _n_rows(flashes.onsets, codes, is_target)) is None:
        hint = "The flashes are not rows and columns. Give the keys that each code lights."
        return entry | keys | {"flash_groups": dict.fromkeys(code_of.values(), FILL_IN)}, [hint]
    hint = (
        "The target flags give each key's place, which is all that the scores need. To see the "
        "real keys in tables, check `matrix` and `code_order`."
    )
    matrix = _keys(recording, n_rows, n_codes - n_rows)
    return entry | keys | {"matrix": matrix, "code_order": "rows_first"}, [hint]


def _codes(names: list[str]) -> dict[str, int]:
    """From 1, in the names' order. OpenViBE counts Label_09, Label_0A."""
    if all(_is_hexadecimal(name, names[0]) for name in names):
        names = sorted(names, key=lambda name: int(name[-2:], 16))
    return {name: code for code, name in enumerate(names, start=1)}


def _is_hexadecimal(name: str, first: str) -> bool:
    return len(name) > 2 and name[:-2] == first[:-2] and not name[-2:].strip("0123456789ABCDEF")


def _keys(recording: Recording, n_rows: int, n_columns: int) -> list[list[str]]:
    """BCI2000 records its keys. Others are named by their place."""
    recorded = (
        Header.read(recording.file).matrix() if recording.file.lower().endswith(".dat") else None
    )
    return recorded or [
        [f"R{row + 1}C{column + 1}" for column in range(n_columns)] for row in range(n_rows)
    ]


def _target_flags(
    recording: Recording, flashes: Events, others: Sequence[Offer], source: Events
) -> tuple[dict[str, Any], BoolArray | None]:
    """The keys that name them, and which flashes they mark: the rarest event that comes only with
    flashes, and about once a round or more."""
    if TARGET_FLAGS in recording.content.ch_names:
        is_target = recording.content.get_data([TARGET_FLAGS])[0, flashes.onsets] > 0
        return {}, is_target if is_target.any() else None
    rate, candidates = recording.content.info["sfreq"], []
    for offer in (Offer(source), *others):
        for name, count in offer.events.counts.items():
            is_target = flagged_at(
                flashes.onsets, offer.events.onsets[offer.events.names == name], rate
            )
            is_plausible = 0.9 * len(flashes) / len(flashes.counts) <= count < len(flashes) / 2
            if (
                is_plausible
                and is_target.sum() >= 0.95 * count
                and len(set(flashes.names[is_target])) > 1
            ):
                channel = offer.keys.get("stim_channel") if len(offer.events.counts) <= 2 else None
                keys: dict[str, Any] = (
                    {"target_channel": channel} if channel else {"target_events": [name]}
                )
                candidates.append((keys, is_target))
    return max(candidates, key=lambda pair: pair[1].sum(), default=({}, None))


def _n_rows(onsets: IntArray, codes: IntArray, is_target: BoolArray) -> int | None:
    """How many codes are rows, if each character's flags are a row's and a column's."""
    flagged = [np.unique(codes[block][is_target[block]]) for block in between_pauses(onsets)]
    pairs = np.array([own for own in flagged if len(own) == 2])
    if len(flagged) == 1:  # no pause parts the characters, so the flags cannot be paired
        return int(codes.max() // 2)
    if len(pairs) <= len(flagged) / 2 or pairs[:, 0].max() >= pairs[:, 1].min():
        return None
    return int(np.clip(codes.max() // 2, pairs[:, 0].max(), pairs[:, 1].min() - 1))
