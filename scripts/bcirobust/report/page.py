"""The report: findings, then tables and figures, then provenance, in one offline page."""

import base64
import json
import platform
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bcirobust import __version__
from bcirobust.report import findings
from bcirobust.report.shown import SHOWN

PARADIGMS = {"p300": "P300 speller", "ssvep": "SSVEP speller", "imagery": "Motor imagery"}
_SPELLINGS = {"spr": "SPR", "itr": "ITR", "auc": "AUC", "db": "(dB)", "50": "0.5", "90": "0.9"}
PACKAGES = (
    "torch",
    "braindecode",
    "pyriemann",
    "scikit-learn",
    "mne",
    "moabb",
    "numpy",
    "scipy",
    "pandas",
)


def render(
    study: str,
    datasets: Sequence[Mapping[str, Any]],
    table_paths: Mapping[str, Mapping[str, str]],
    figures: Sequence[Mapping[str, Any]],
    snakemake_version: str,
) -> str:
    """`table_paths` has each paradigm's tables by name."""
    tables = {
        paradigm: {n: pd.read_parquet(path) for n, path in paths.items()}
        for paradigm, paths in table_paths.items()
    }
    sections = [
        {
            "id": paradigm,
            "title": PARADIGMS[paradigm],
            "tables": list(_shown(own)),
            "figures": [
                figure | {"png": _encoded(figure["path"])}
                for figure in map(dict, figures)
                if figure["paradigm"] == paradigm
            ],
        }
        for paradigm, own in tables.items()
    ]
    versions = {
        "bcirobust": __version__,
        "python": platform.python_version(),
        "snakemake": snakemake_version,
    }
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    return environment.get_template("report.html").render(
        study=study,
        datasets=[_dataset(dataset, tables[dataset["paradigm"]]) for dataset in datasets],
        sections=sections,
        versions=versions | {name: version(name) for name in PACKAGES},
    )


def _dataset(dataset: Mapping[str, Any], tables: findings.Tables) -> dict[str, Any]:
    own = {
        name: table[table.dataset == dataset["name"]]
        for name, table in tables.items()
        if "dataset" in table
    }
    audit = json.loads(Path(dataset["audit"]).read_text())
    receipts = {receipt["subject"]: receipt | _totals(receipt) for receipt in audit["receipts"]}
    notes = [*audit["notes"], *_notes(audit["receipts"])]
    is_imagery = dataset["paradigm"] == "imagery"
    if is_imagery and len(receipts) == 1:
        notes.append(
            "There is one subject and so no one else to train on: only within was run, and no loso."
        )
    return {
        **dataset,
        "title": PARADIGMS[dataset["paradigm"]],
        "findings": list((findings.imagery if is_imagery else findings.speller)(own)),
        "warnings": [*findings.at_chance(own), *findings.left_out(receipts.values())],
        "notes": list(filter(None, [dataset["note"], *notes])),
        "receipts": list(receipts.values()),
        "config": yaml.safe_dump(
            dataset["config"], sort_keys=False, default_flow_style=None, allow_unicode=True
        ),
    }


def _totals(receipt: Mapping[str, Any]) -> dict[str, int]:
    counts = pd.DataFrame(receipt["counts"])
    used = counts.groupby("part").n_used.sum()
    return {"n_train": used["train"], "n_test": used["test"], "n_left_out": counts.n_left_out.sum()}


def _notes(receipts: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Each note once, with the subjects that it is about."""
    subjects: dict[str, list[str]] = {}
    for receipt in receipts:
        for note in receipt["notes"]:
            subjects.setdefault(note, []).append(receipt["subject"])
    for note, names in subjects.items():
        yield f"Subject{'s' * (len(names) > 1)} {', '.join(names)}: {note}"


def _shown(tables: findings.Tables) -> Iterator[dict[str, Any]]:
    for shown in SHOWN:
        if (table := tables.get(shown.name)) is None or table.empty:
            continue
        simulated, view = bool(table.simulated.any()), shown.view(table)
        view = view.dropna(axis="columns", how="all").drop(
            columns=["simulated", "paradigm"], errors="ignore"
        )
        yield {
            "shown": shown,
            "simulated": simulated,
            "columns": [
                (_heading(name), pd.api.types.is_numeric_dtype(view[name])) for name in view
            ],
            "rows": [
                [_cell(name, value) for name, value in row.items()]
                for row in view.to_dict("records")
            ],
        }


def _heading(column: str) -> str:
    return " ".join(_SPELLINGS.get(word, word) for word in column.split("_"))


def _cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        digits = 2 if "itr" in column or abs(value) >= 10 else 3
        return f"{value:z.{1 if 'db' in column.split('_') else digits}f}"
    return str(value)


def _encoded(path: str) -> str:
    return base64.b64encode(Path(path).read_bytes()).decode()
