"""The report: findings, then tables and figures, then provenance, in one offline page."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bcirobust.reporting.report import faults, imagery, spellers, words
from bcirobust.reporting.report.shown import SHOWN

PARADIGMS = {"p300": "P300 speller", "ssvep": "SSVEP speller", "imagery": "Motor imagery"}
_SPELLINGS = {
    "spr": "SPR",
    "itr": "ITR",
    "auc": "AUC",
    "db": "(dB)",
    "rms": "RMS",
    "uv": "(µV)",
    "50": "0.5",
    "90": "0.9",
}


def render(
    study: str,
    datasets: Sequence[Mapping[str, Any]],
    table_paths: Mapping[str, Mapping[str, str]],
    figures: Sequence[Mapping[str, Any]],
    versions: Mapping[str, Sequence[str]],
    failures: Sequence[Mapping[str, str]] = (),
) -> str:
    """`table_paths` has each paradigm's tables by name, and `versions` those that made them."""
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
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    return environment.get_template("report.html").render(
        study=study,
        datasets=[_dataset(dataset, tables[dataset["paradigm"]], failures) for dataset in datasets],
        sections=sections,
        versions=versions,
    )


def _dataset(
    dataset: Mapping[str, Any], tables: words.Tables, failures: Sequence[Mapping[str, str]]
) -> dict[str, Any]:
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
    writer, scores = (imagery, "imagery_scores") if is_imagery else (spellers, "speller_scores")
    has_results = not own[scores].empty
    return {
        **dataset,
        "title": PARADIGMS[dataset["paradigm"]],
        "findings": [*writer.findings(own), *faults.findings(own)] if has_results else [],
        "warnings": [
            *words.missing(f for f in failures if f["dataset"] == dataset["name"]),
            *(writer.warnings(own) if has_results else ()),
            *words.trained_elsewhere(dataset["trained"], is_imagery),
            *words.left_out(receipts.values()),
        ],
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
    pairs = ((receipt["subject"], note) for receipt in receipts for note in receipt["notes"])
    for note, names in words.by_sentence(pairs).items():
        yield f"For {words.subjects(names)}: {note}"


def _shown(tables: words.Tables) -> Iterator[dict[str, Any]]:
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
