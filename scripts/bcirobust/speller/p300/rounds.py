"""Which flashes make one character, where markers may be lost, stray or late."""

from statistics import median_high
from typing import Any

import numpy as np

from bcirobust.arrays import IntArray

PAUSE = 3
"""A gap of more flash intervals than this separates two characters."""


def between_pauses(onsets: IntArray) -> list[Any]:
    """The indices of the flashes, in blocks."""
    gaps = np.diff(onsets)
    is_pause = gaps > PAUSE * np.median(gaps) if len(gaps) else gaps > 0
    return np.split(np.arange(len(onsets)), np.flatnonzero(is_pause) + 1)


def by_character(
    onsets: IntArray, groups: IntArray, n_groups: int, repeats: int | None
) -> list[IntArray]:
    """The indices of each character's flashes: between pauses, and at most `repeats` rounds."""
    blocks = between_pauses(onsets)
    pauses = np.diff(onsets)[[block[-1] for block in blocks[:-1]]]
    usual_size = median_high(len(block) for block in blocks)
    if len(pauses) and (repeats or 1) > 1 and usual_size <= n_groups:
        # Each round has a pause of its own, so only a longer one ends a character.
        is_long = np.diff(onsets) > 1.5 * np.median(pauses)
        blocks = np.split(np.arange(len(onsets)), np.flatnonzero(is_long) + 1)
    elif len(pauses):
        blocks = _rejoined(blocks, pauses, usual_size, n_groups)
    if not repeats:
        return blocks
    return [
        members
        for block in blocks
        for members in np.split(block, _starts_by_count(groups[block], n_groups, repeats))
    ]


def _rejoined(
    blocks: list[IntArray], pauses: IntArray, usual_size: int, n_groups: int
) -> list[IntArray]:
    """Lost markers or a hitch can part a character. Its pieces together are no longer than usual,
    and either the gap is short for a pause, or it falls within a round."""
    joined = blocks[:1]
    for block, pause in zip(blocks[1:], pauses, strict=True):
        is_within_round = len(joined[-1]) % n_groups and len(block) % n_groups
        is_gap = is_within_round or pause < 0.75 * np.median(pauses)
        if is_gap and len(joined[-1]) + len(block) <= usual_size:
            joined[-1] = np.r_[joined[-1], block]
        else:
            joined.append(block)
    return joined


def _starts_by_count(groups: IntArray, n_groups: int, repeats: int) -> list[int]:
    """Where each further character starts. After a lost or extra flash, the rounds tell where."""
    size, starts = n_groups * repeats, [0]
    slips = sorted(range(-(n_groups // 2) + 1, n_groups // 2 + n_groups % 2), key=abs)
    while len(groups) - starts[-1] > size:
        start = starts[-1] + size
        if whole_rounds(groups[starts[-1] : start], n_groups) < repeats:
            if len(groups) - start < n_groups / 2:
                break
            candidates = [start + slip for slip in slips]
            start = max(candidates, key=lambda s: whole_rounds(groups[s : s + 2 * size], n_groups))
        starts.append(start)
    return starts[1:]


def whole_rounds(groups: IntArray, n_groups: int) -> int:
    rounds = groups[: len(groups) // n_groups * n_groups].reshape(-1, n_groups)
    return int((np.sort(rounds) == np.arange(n_groups)).all(axis=1).sum())
