"""All studies of a config."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bcirobust.errors import InputError
from bcirobust.layers import BOTTOM, checked_settings
from bcirobust.recordings.dataset import PARADIGMS
from bcirobust.validation import check_choices, check_name, load_yaml, merge, present
from bcirobust.workflow.study import StudyDataset

BUILT_IN = ("demo", "paper", "benchmark")
PARTS = ("download", *PARADIGMS)


class Plan:
    """The user's config over the defaults, checked whole. Files are looked for on first use."""

    def __init__(
        self,
        built_in_file: str | Path,
        overlay: Mapping[str, Any],
        overlay_files: Iterable[str | Path] = (),
    ) -> None:
        for path in overlay_files:
            load_yaml(path)
        built_in, own = load_yaml(built_in_file), dict(overlay)
        run, mentioned = own.pop("run", built_in.get("run")), own.pop("studies", None) or {}
        self.studies = present(
            merge(built_in.pop("studies"), mentioned, "studies", True), "studies"
        )
        self.layer = merge(merge(BOTTOM, built_in), own)
        self.layer.pop("run", None)
        checked_settings(self.layer, "", also=("run", "studies"))
        self._parsed: dict[str, dict[str, StudyDataset]] = {}
        # A built-in study need not suit the user's settings unless it is run, so it waits.
        users = [name for name in self.studies if name not in BUILT_IN or name in mentioned]
        for name in users:
            self.study(name)
        listed = [str(name) for name in run] if isinstance(run, list) else run and [str(run)]
        self.run: list[str] = listed or users or ["demo"]
        check_choices("run", self.run, self.studies)

    def study(self, name: str) -> dict[str, StudyDataset]:
        """The study's datasets by name."""
        if name not in self._parsed:
            check_choices("studies", [name], self.studies)
            self._parsed[name] = self._parse(name, self.studies[name])
        return self._parsed[name]

    def _parse(self, name: str, study: Any) -> dict[str, StudyDataset]:
        where = f"studies.{name}"
        check_name("studies", name)
        overrides = present(study, where)
        entries = present(overrides.pop("datasets", {}), f"{where}.datasets")
        layer = merge(self.layer, overrides)
        checked_settings(layer, where, also=("datasets",))
        if not entries:
            raise InputError(f"config: {where} needs `datasets`")
        for dataset in entries:
            check_name(f"{where}.datasets", dataset)
        return {key: StudyDataset.parse(name, key, entry, layer) for key, entry in entries.items()}

    def dataset(self, study: str, name: str) -> StudyDataset:
        check_choices(f"studies.{study}.datasets", [name], self.study(study))
        return self.study(study)[name]

    def datasets(self, study: str, paradigm: str | None = None) -> list[StudyDataset]:
        return [d for d in self.study(study).values() if paradigm in (None, d.paradigm)]

    def paradigms(self, study: str) -> list[str]:
        return [paradigm for paradigm in PARADIGMS if self.datasets(study, paradigm)]

    def users_decoders(self) -> dict[str, set[str]]:
        """By study, of those that have been looked at."""
        return {
            study: {name for d in datasets.values() for name in d.designs if d.is_users(name)}
            for study, datasets in self._parsed.items()
        }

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
        targets = self.targets(taken=())
        for target in list(requested) or self.run:
            if target in targets:
                study, part = targets[target]
                for dataset in self.datasets(study, part if part in PARADIGMS else None):
                    dataset.check_files()
