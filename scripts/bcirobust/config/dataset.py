"""A dataset as the plan sees it: subjects, and the files of each."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Self

MAX_CHANNELS = 512
MAX_SAMPLES = 100_000_000
MAX_CHARACTERS = 256


@dataclass(frozen=True)
class SourceFile:
    path: str
    session: str = ""
    run: str = ""
    bids: bool = False


@dataclass(frozen=True)
class Subject:
    """All that a reader needs."""

    name: str
    paradigm: str
    reader: str
    """`module:function`, from a subject to runs."""
    files: tuple[SourceFile, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    """The dataset's config entry, over its source's presets."""

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        return replace(cls(**plain), files=tuple(SourceFile(**file) for file in plain["files"]))


def same_label(first: str, second: str) -> bool:
    """Subjects, sessions and runs match by value: 7 is "07"."""
    if first.isdecimal() and second.isdecimal():
        return int(first) == int(second)
    return first == second


def natural_order(label: str) -> list[Any]:
    """A sort key under which "8" comes before "10"."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", label))]
