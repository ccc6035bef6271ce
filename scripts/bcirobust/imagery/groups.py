"""Choosing among subjects by their order alone."""

from collections.abc import Sequence


def in_groups[Item](subjects: Sequence[Item], n_groups: int) -> list[list[Item]]:
    """Dealt out in turn, so that those recorded in a row are in different groups."""
    return [list(subjects[first::n_groups]) for first in range(min(n_groups, len(subjects)))]


def spread[Item](subjects: Sequence[Item], count: int) -> list[Item]:
    """So many at even steps, from the first."""
    count = min(count, len(subjects))
    return [subjects[place * len(subjects) // count] for place in range(count)]
