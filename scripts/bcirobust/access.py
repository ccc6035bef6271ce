"""What an attacker gets from a decoder."""

from collections.abc import Iterable

GRADIENTS = "gradients"
SCORES = "scores"
"""Outputs that follow the signal smoothly, so that queries reveal their slope."""
FLAT_SCORES = "flat scores"
"""Outputs that mostly stay as they are when the signal changes a little."""
LABELS = "labels"

_FALLING = (GRADIENTS, SCORES, FLAT_SCORES, LABELS)
WEAK = (FLAT_SCORES, LABELS)
"""With these, an attack that fails says little about the decoder."""


def least(accesses: Iterable[str]) -> str:
    return max(accesses, key=_FALLING.index)
