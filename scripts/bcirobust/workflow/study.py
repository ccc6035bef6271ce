"""One dataset of a study, with the settings that hold for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from bcirobust.decoders.design import Design
from bcirobust.errors import InputError
from bcirobust.layers import checked_settings
from bcirobust.recordings import discovery
from bcirobust.recordings.dataset import PARADIGMS, Dataset
from bcirobust.recordings.public.sources import PUBLIC
from bcirobust.settings import Settings
from bcirobust.validation import merge, present


@dataclass(frozen=True, eq=False)
class StudyDataset(Dataset):
    study: str
    all_settings: Settings

    @classmethod
    def parse(cls, study: str, name: str, entry: Any, layer: Mapping[str, Any]) -> Self:
        where = f"studies.{study}.datasets.{name}"
        entry = present(entry, where)
        overrides = {key: entry.pop(key) for key in PARADIGMS if key in entry}
        dataset = Dataset.of(name, entry, where)
        if foreign := sorted(overrides.keys() - {dataset.paradigm}):
            raise InputError(
                f"config: {where}.{foreign[0]}: this is a dataset of `{dataset.paradigm}`"
            )
        settings = checked_settings(merge(layer, overrides), where)
        return cls(name, dataset.entry, dataset.given, settings.cache, study, settings)

    @property
    def settings(self) -> Any:
        """Its paradigm's section."""
        return getattr(self.all_settings, self.paradigm)

    @cached_property
    def designs(self) -> dict[str, Design]:
        """The decoders that the study compares on it."""
        names = self.settings.models if self.paradigm == "imagery" else self.settings.victims
        return {name: self.design(name) for name in names}

    def design(self, name: str) -> Design:
        return Design.named(name, self.all_settings.decoders)

    def is_users(self, name: str) -> bool:
        """Whether the user has defined this decoder, so that its failure must not stop the rest."""
        return name in self.all_settings.decoders or not self.design(name).built_in

    @property
    def window(self) -> list[float]:
        return list(self.own_window if self.settings.window == "auto" else self.settings.window)

    @property
    def has_transfer(self) -> bool:
        return self.settings.transfer and len(self.subjects) * len(self.designs) > 1

    @property
    def columns(self) -> dict[str, Any]:
        """Those that mark its rows in a table."""
        return {"dataset": self.name, "simulated": self.simulated}

    def download(self, name: str) -> dict[str, Any]:
        """The arguments of `download.fetch` for one of the source's files."""
        source, overrides = PUBLIC[self.source], self.all_settings.downloads
        key, folder = f"{self.source}/{name}", overrides.urls.get(self.source, source.url)
        return {
            "path": discovery.cached(source, name, self.cache),
            "url": overrides.urls.get(key, f"{folder.rstrip('/')}/{name}"),
            "sha256": overrides.sha256.get(key, source.sha256.get(name)),
            "variable": source.variable,
            "attempts": overrides.attempts,
        }
