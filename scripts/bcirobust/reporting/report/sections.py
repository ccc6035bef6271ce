"""A dataset's part of the report."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from bcirobust.reporting.report import faults, imagery, spellers, words
from bcirobust.reporting.report.caveats import caveats
from bcirobust.reporting.report.shown import SHOWN
from bcirobust.reporting.report.views import View
from bcirobust.reporting.tables.scorecard import of_dataset

PARADIGMS = {"p300": "P300 speller", "ssvep": "SSVEP speller", "imagery": "motor imagery"}


def section(
    dataset: Mapping[str, Any],
    tables: words.Tables,
    scorecard: pd.DataFrame,
    failures: Sequence[Mapping[str, str]],
) -> dict[str, Any]:
    name, is_imagery = dataset["name"], dataset["paradigm"] == "imagery"
    own, card = of_dataset(tables, name), scorecard[scorecard.dataset == name]
    audit = json.loads(Path(dataset["audit"]).read_text())
    receipts = [receipt | _totals(receipt) for receipt in audit["receipts"]]
    notes = [*audit["notes"], *_notes(receipts)]
    if is_imagery and len(receipts) == 1:
        notes.append(
            "There is one subject and so no one else to train on: only within was run, and no loso."
        )
    writer, failed = (
        imagery if is_imagery else spellers,
        [f for f in failures if f["dataset"] == name],
    )
    views = (View.of(shown, own[shown.table]) for shown in SHOWN if shown.table in own)
    return {
        **dataset,
        "title": PARADIGMS[dataset["paradigm"]],
        "card": list(card.itertuples()),
        "caveats": [
            *caveats(own, card, audit, (failure["decoder"] for failure in failed)),
            *(
                f"{decoder} may have been trained on these trials."
                for decoder in dataset["trained"]
            ),
        ],
        "findings": [*writer.findings(own), *faults.findings(own)] if len(card) else [],
        "warnings": [
            *words.missing(failed),
            *(writer.warnings(own) if len(card) else ()),
            *words.trained_elsewhere(dataset["trained"], is_imagery),
            *words.left_out(receipts),
        ],
        "notes": list(filter(None, [dataset["note"], *notes])),
        "views": {view.shown.name: view for view in views if view},
        "receipts": receipts,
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
