"""One person of a dataset: all that a reader needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self

from bcirobust.recordings.entry import DatasetEntry

if TYPE_CHECKING:
    from bcirobust.recordings.recording import Recording


@dataclass(frozen=True)
class SourceFile:
    path: str
    session: str = ""
    run: str = ""
    events_file: str | None = None
    companions: tuple[str, ...] = ()
    """The other files that reading it opens."""

    @property
    def paths(self) -> list[str]:
        return [self.path, *self.companions, *filter(None, [self.events_file])]


@dataclass(frozen=True)
class Subject:
    name: str
    reader: str
    """`module:function`, from a subject to recordings."""
    files: tuple[SourceFile, ...]
    entry: DatasetEntry
    """Over its source's presets."""

    def recordings(self) -> Iterator[Recording]:
        return resolve_name(self.reader)(self)

    def to_plain(self) -> dict[str, Any]:
        files = [vars(file) | {"companions": list(file.companions)} for file in self.files]
        return vars(self) | {"files": files, "entry": self.entry.model_dump(exclude_none=True)}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        files = tuple(SourceFile(**file) for file in plain["files"])
        return cls(plain["name"], plain["reader"], files, DatasetEntry(**plain["entry"]))
