"""A study's tables, figures and report, and the jobs' files that each is gathered from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from bcirobust.errors import InputError
from bcirobust.registry import SPELLERS
from bcirobust.reporting.tables.names import (
    FAULT_PARTS,
    FAULT_TABLES,
    SPELLER_TABLES,
    table_files,
    table_path,
)
from bcirobust.workflow import folds, paths
from bcirobust.workflow.figures import Planned, planned
from bcirobust.workflow.plan import Plan
from bcirobust.workflow.study import StudyDataset

Parts = dict[str, list[tuple[str, dict[str, Any]]]]
"""For each kind of table, the jobs' files and the columns that tell them apart."""


@dataclass(frozen=True)
class Outputs:
    plan: Plan
    study: str

    def path(self, pattern: Path, keys: Mapping[str, Any] | None = None, **more: Any) -> str:
        return paths.fill(pattern, keys, study=self.study, **more)

    def datasets(self, paradigm: str | None = None) -> list[StudyDataset]:
        return self.plan.datasets(self.study, paradigm)

    @property
    def spellers(self) -> list[str]:
        return [paradigm for paradigm in self.plan.paradigms(self.study) if paradigm in SPELLERS]

    def audits(self, paradigm: str | None = None) -> list[str]:
        return [self.path(paths.AUDIT, dataset=d.name) for d in self.datasets(paradigm)]

    def target(self, part: str | None = None) -> list[str]:
        """The whole study's files, or one part's."""
        if part == "download":
            return self._downloads()
        paradigms = self.plan.paradigms(self.study)
        if part and part not in paradigms:
            raise InputError(f"study {self.study} has no {part} dataset")
        patterns = [paths.TABLES / name for name in table_files(part)] if part else [paths.REPORT]
        # One speller's part leaves the merged tables alone, unless they would then be out of date.
        merges = self.spellers == [part] or Path(self.path(paths.MERGED[0])).exists()
        if (part in self.spellers and merges) or (self.spellers and not part):
            patterns += paths.MERGED
        if not part or paradigms == [part] or Path(self.path(paths.MERGED_FAULTS[0])).exists():
            patterns += paths.MERGED_FAULTS
        patterns += paths.COUNTS if paradigms == [part] else []
        patterns += [
            paths.FIGURES / f"{n}.{kind}" for n in self.figures(part) for kind in ("png", "pdf")
        ]
        return [*map(self.path, patterns), *self._of_users_decoders([part] if part else paradigms)]

    def _downloads(self) -> list[str]:
        return [
            self.path(paths.RECEIPT, dataset=dataset.name, file=Path(file.path).name)
            for dataset in self.datasets()
            if dataset.is_downloaded
            for subject in dataset.subjects.values()
            for file in subject.files
        ]

    def _of_users_decoders(self, paradigms: Iterable[str]) -> list[str]:
        """A target asks for these by name, so that a decoder that has failed is tried again."""
        return [
            path
            for paradigm in paradigms
            for own in self.parts(paradigm).values()
            for path, keys in own
            if (decoder := keys.get("victim") or keys["model"])
            and self.plan.dataset(self.study, keys["dataset"]).is_users(decoder)
        ]

    def parts(self, paradigm: str) -> Parts:
        parts: Parts = {}
        for dataset in self.datasets(paradigm):
            found = _speller_parts(dataset) if paradigm in SPELLERS else _imagery_parts(dataset)
            for kind, pattern, keys in found:
                columns = dataset.columns | keys
                parts.setdefault(kind, []).append((self.path(pattern, columns), columns))
        return parts

    def gathered(self, paradigm: str) -> list[str]:
        return [
            *(path for own in self.parts(paradigm).values() for path, _ in own),
            *self.audits(paradigm),
        ]

    @property
    def unmerged(self) -> list[str]:
        pairs = product(self.spellers, SPELLER_TABLES)
        return [self.path(paths.TABLES / f"{paradigm}/{name}.parquet") for paradigm, name in pairs]

    @property
    def unmerged_faults(self) -> list[str]:
        pairs = product(self.plan.paradigms(self.study), FAULT_TABLES)
        return [self.path(paths.TABLES / f"{paradigm}/{name}.parquet") for paradigm, name in pairs]

    def figures(self, paradigm: str | None = None) -> dict[str, Planned]:
        return _figures(self, paradigm)

    def figure(self, name: str) -> Planned:
        """Only the figure's own paradigm is looked at, so the others' files need not be there."""
        dataset = self.plan.study(self.study).get(name.rpartition("/")[0])
        return self.figures(dataset.paradigm if dataset else "imagery")[name]

    def figure_inputs(self, name: str) -> dict[str, list[str]]:
        """Examples are of the first victim under the first attack."""
        figure, examples = self.figure(name), []
        if (dataset := figure.dataset) and figure.kind.examples != "none":
            keys = {
                "dataset": dataset.name,
                "victim": dataset.settings.victims[0],
                "attack": dataset.settings.attacks[0],
            }
            subjects = dataset.subjects if figure.kind.examples == "all" else [dataset.showcase()]
            examples = [self.path(paths.EXAMPLES, keys, subject=subject) for subject in subjects]
        names = [table_path(figure.paradigm, table) for table in figure.kind.tables]
        return {
            "tables": [self.path(paths.TABLES / f"{n}.parquet") for n in names],
            "examples": examples,
        }

    @property
    def report_datasets(self) -> list[dict[str, Any]]:
        return [
            {key: getattr(dataset, key) for key in ("name", "paradigm", "simulated", "note")}
            | {"audit": self.path(paths.AUDIT, dataset=dataset.name), "config": _config(dataset)}
            | {"trained": [name for name, design in dataset.designs.items() if design.is_trained]}
            for dataset in self.datasets()
        ]

    @property
    def report_tables(self) -> dict[str, dict[str, str]]:
        return {
            paradigm: {
                Path(name).stem: self.path(paths.TABLES / name)
                for name in table_files(paradigm)
                if name.endswith(".parquet")
            }
            for paradigm in self.plan.paradigms(self.study)
        }

    @property
    def report_figures(self) -> list[dict[str, str]]:
        return [
            {key: getattr(figure, key) for key in ("name", "paradigm", "title", "caption")}
            | {"dataset": figure.dataset.name if figure.dataset else ""}
            | {"path": self.path(paths.FIGURES / f"{name}.png")}
            for name, figure in self.figures().items()
        ]

    @property
    def report_inputs(self) -> dict[str, Sequence[str]]:
        return {
            "tables": [path for own in self.report_tables.values() for path in own.values()],
            "figures": [figure["path"] for figure in self.report_figures],
            "audits": self.audits(),
            "scorecard": list(map(self.path, paths.SCORECARD)),
            "counts": list(map(self.path, paths.COUNTS)),
            "merged": [*map(self.path, paths.MERGED_FAULTS + paths.MERGED * bool(self.spellers))],
        }


@cache
def _figures(outputs: Outputs, paradigm: str | None) -> dict[str, Planned]:
    return {figure.name: figure for figure in planned(outputs.datasets(paradigm))}


def _speller_parts(dataset: StudyDataset) -> Iterable[tuple[str, Path, dict[str, Any]]]:
    settings = dataset.settings
    wanted = dict.fromkeys(["scores", "trials", "front_ends"], True) | {
        "delays": settings.delays_ms,
        "curves": settings.budgets_db,
        "curve_trials": settings.budgets_db,
        "transfer": dataset.has_transfer,
        **dict.fromkeys(FAULT_PARTS, settings.faults),
    }
    for kind, subject, victim in product(
        filter(wanted.get, wanted), dataset.subjects, dataset.designs
    ):
        keys = {"subject": subject, "paradigm": dataset.paradigm, "victim": victim}
        yield kind, paths.VICTIM / f"{kind}.parquet", keys


def _imagery_parts(dataset: StudyDataset) -> Iterable[tuple[str, Path, dict[str, Any]]]:
    for condition in folds.conditions(dataset):
        keys = {key: getattr(condition, key) for key in ("model", "recipe", "protocol")}
        yield "predictions", paths.ADAPTED if condition.adapts else paths.PREDICTIONS, keys
    stressed = dataset.designs if dataset.settings.faults else ()
    for kind, subject, model in product(FAULT_PARTS, dataset.subjects, stressed):
        yield (
            kind,
            paths.MODEL / f"{kind}.parquet",
            {"subject": subject, "paradigm": "imagery", "model": model},
        )
    if dataset.settings.shortcuts:
        yield "controls", paths.CONTROLS, {"model": None}
        yield from (("regions", paths.REGIONS, {"model": model}) for model in dataset.designs)
    for fold in folds.attacked(dataset):
        yield "curve_trials", paths.SEED / "curve_trials.parquet", vars(fold)
    for fold in folds.calibrated(dataset):
        yield "calibration", paths.SEED / "calibration.parquet", vars(fold)
    for kind, fold in product(("maps", "filters", "probes"), folds.explained(dataset)):
        yield kind, paths.SEED / f"{kind}.parquet", vars(fold)


def _config(dataset: StudyDataset) -> dict[str, Any]:
    decoders = {
        n: design.entry.plain() for n, design in dataset.designs.items() if dataset.is_users(n)
    }
    shared = dataset.all_settings.plain("cache", "device", "seed", "downloads")
    return {
        "dataset": dataset.entry.plain(),
        "settings": shared | dataset.settings.plain(),
        "decoders": decoders,
    }
