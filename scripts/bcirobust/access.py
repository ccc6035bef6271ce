"""What an attacker gets from a decoder."""

from collections.abc import Iterable

GRADIENTS = "gradients"
SCORES = "scores"
"""Outputs that follow the signal smoothly, so that queries reveal their slope."""
FLAT_SCORES = "flat scores"
"""Outputs that mostly stay as they are when the signal changes a little."""
NOISY_SCORES = "noisy scores"
"""Outputs that differ when the same signal comes again."""
LABELS = "labels"

_FALLING = (GRADIENTS, SCORES, NOISY_SCORES, FLAT_SCORES, LABELS)
WEAK = (NOISY_SCORES, FLAT_SCORES, LABELS)
"""With these, an attack that fails says little about the decoder."""


def least(accesses: Iterable[str]) -> str:
    return max(accesses, key=_FALLING.index)
