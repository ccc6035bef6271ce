"""A trial in the mirror: the hemispheres swapped, and the left and right classes with them."""

from collections.abc import Sequence

from bcirobust.channels import mirror_order

Mirror = tuple[list[int], list[int]]
"""The orders of the channels and of the classes."""

_OPPOSITE = {"left": "right", "right": "left"}


def mirror(channels: Sequence[str], classes: Sequence[str]) -> Mirror | None:
    """None unless the names give both orders."""
    channel_order, class_order = mirror_order(channels), _class_order(classes)
    return (channel_order, class_order) if channel_order and class_order else None


def why_not(channels: Sequence[str], classes: Sequence[str]) -> str:
    """What stands in the way of a mirror, if anything."""
    if not _class_order(classes):
        return "the classes are not named in left and right pairs, such as left_hand and right_hand"
    if not mirror_order(channels):
        return "not every electrode has a 10-10 name and its opposite"
    return ""


def _class_order(classes: Sequence[str]) -> list[int] | None:
    names = [tuple(name.lower().replace("_", " ").split()) for name in classes]
    mirrored = [tuple(_OPPOSITE.get(word, word) for word in name) for name in names]
    is_symmetric = mirrored != names and set(mirrored) == set(names)
    return [names.index(name) for name in mirrored] if is_symmetric else None
