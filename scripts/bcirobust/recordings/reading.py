"""How trials were read. A decoder keeps this, to read new recordings in the same way."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, Self

from bcirobust.fields import Section
from bcirobust.recordings.entry import DatasetEntry


class Reading(Section):
    entry: DatasetEntry
    """Less what holds for its own files alone."""
    settings: dict[str, Any]
    """The paradigm's."""

    @classmethod
    def of(cls, entry: DatasetEntry, settings: Mapping[str, Any]) -> Self:
        private = dict.fromkeys(["text", "subjects", "showcase", "target_channel", "target_events"])
        general = entry.model_copy(update=private | {"path": _pattern(entry.path)})
        return cls(entry=general, settings=dict(settings))

    @property
    def simulated(self) -> bool:
        return self.entry.source == "simulated"


def _pattern(path: str | None) -> str | None:
    """The end of the path, from its first field on. The folders above say only where a lab is."""
    if not path:
        return None
    parts = PurePath(path).parts or (path,)
    first = next((index for index, part in enumerate(parts) if "{" in part), -1)
    return "/".join(parts[first:])
