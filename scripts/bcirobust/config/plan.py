"""All studies of a config."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from bcirobust.config.settings import checked_settings
from bcirobust.config.study import PARADIGMS, Dataset
from bcirobust.config.validation import check_choices, check_name, check_yaml, merge
from bcirobust.errors import InputError

BUILT_IN = ("demo", "paper", "benchmark")
PARTS = ("download", *PARADIGMS)


class Plan:
    """The user's config over the defaults, checked whole. Files are looked for on first use."""

    def __init__(
        self,
        defaults: str | Path,
        overlay: Mapping[str, Any],
        overlay_files: Iterable[str | Path] = (),
    ) -> None:
        for path in (defaults, *overlay_files):
            check_yaml(path)
        self.layer = merge(yaml.safe_load(Path(defaults).read_bytes()), overlay)
        run, studies = (
            self.layer.pop("run", None),
            merge({}, self.layer.pop("studies", {}), "studies"),
        )
        checked_settings(self.layer, "", also=("run", "studies"))
        self.studies = {name: self._datasets(name, study) for name, study in studies.items()}
        own = [
            name
            for name in studies
            if name not in BUILT_IN or name in (overlay.get("studies") or {})
        ]
        self.run = (
            [str(name) for name in run] if isinstance(run, list) else [str(run)] if run else own
        )
        self.run = self.run or ["demo"]
        check_choices("run", self.run, self.studies)

    def _datasets(self, name: str, study: Any) -> dict[str, Dataset]:
        where = f"studies.{name}"
        check_name("studies", name)
        overrides = merge({}, study, where)
        entries = merge({}, overrides.pop("datasets", {}), f"{where}.datasets")
        layer = merge(self.layer, overrides)
        checked_settings(layer, where, also=("datasets",))
        if not entries:
            raise InputError(f"config: {where} needs `datasets`")
        for dataset in entries:
            check_name(f"{where}.datasets", dataset)
        return {key: Dataset.parse(name, key, entry, layer) for key, entry in entries.items()}

    def dataset(self, study: str, name: str) -> Dataset:
        check_choices("studies", [study], self.studies)
        check_choices(f"studies.{study}.datasets", [name], self.studies[study])
        return self.studies[study][name]

    def datasets(self, study: str, paradigm: str | None = None) -> list[Dataset]:
        return [d for d in self.studies[study].values() if paradigm in (None, d.paradigm)]

    def paradigms(self, study: str) -> list[str]:
        return [paradigm for paradigm in PARADIGMS if self.datasets(study, paradigm)]

    def targets(self, taken: Iterable[str]) -> dict[str, tuple[str, str | None]]:
        """Each target's study and part. `taken` are the names of the workflow's own rules."""
        targets: dict[str, tuple[str, str | None]] = {}
        for study in self.studies:
            for part in (None, *PARTS):
                name = f"{study}_{part}" if part else study
                if name in targets or name in taken:
                    raise InputError(
                        f"config: studies.{study}: `{name}` is taken; rename the study"
                    )
                targets[name] = study, part
        return targets

    def find_files(self, requested: Iterable[str]) -> None:
        """Look for the files of the requested studies now, where a fault is one line."""
        for target in list(requested) or self.run:
            for study, datasets in self.studies.items():
                for dataset in datasets.values():
                    names = study, f"{study}_{dataset.paradigm}"
                    if target in names or {study, dataset.name} <= set(Path(target).parts):
                        dataset.showcase  # noqa: B018
