"""A decoder as the user names it, before anything is built."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from bcirobust.settings import DecoderEntry

_OUTSIDE_ONLY = ("arguments", "trained", "rate", "unit", "classes", "linear")


@dataclass(frozen=True)
class Design:
    name: str
    entry: DecoderEntry
    given: Any = None
    """An estimator or module that the caller has built already, in place of `entry.build`."""
    given_trained: bool = False

    @classmethod
    def named(cls, name: str, decoders: Mapping[str, DecoderEntry] | None = None) -> Self:
        return cls(name, (decoders or {}).get(name) or DecoderEntry(build=name))

    def plain(self) -> dict[str, Any]:
        return {"name": self.name, "entry": self.entry.plain()}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Self:
        return cls(plain["name"], DecoderEntry(**plain["entry"]))

    @property
    def pipeline_file(self) -> str | None:
        build = self.entry.build or ""
        return str(Path(build).expanduser()) if build.endswith((".yml", ".yaml")) else None

    @property
    def import_path(self) -> str | None:
        build = self.entry.build or ""
        return build if ":" in build and not self.pipeline_file else None

    @property
    def package(self) -> str | None:
        """The top-level module that `build` comes from."""
        return self.import_path and self.import_path.replace(":", ".").partition(".")[0]

    @property
    def built_in(self) -> str | None:
        """Its name among our decoders or braindecode's, if it is one of those."""
        return None if self.pipeline_file or self.import_path else self.entry.build

    @property
    def is_trained(self) -> bool:
        return self.given_trained or bool(self.entry.trained)

    def trained_file(self, subject: str) -> str | None:
        if not self.entry.trained:
            return None
        return str(Path(self.entry.trained.replace("{subject}", subject)).expanduser())

    def contradiction(self) -> str:
        """What its keys ask for and cannot have, if anything."""
        default = DecoderEntry()
        changed = [k for k in _OUTSIDE_ONLY if getattr(self.entry, k) != getattr(default, k)]
        if self.built_in and (changed or self.given_trained):
            key = (changed or ["trained"])[0]
            return f"a built-in decoder takes `channels`, `band` and `guard`, but no `{key}`"
        if self.entry.classes and not self.is_trained:
            return "`classes` is for a `trained` decoder; one that we fit gets ours"
        if self.entry.arguments and not (
            self.import_path or inspect.isfunction(self.given) or inspect.isclass(self.given)
        ):
            return "`arguments` go to a function or class that builds the decoder"
        return ""
