"""One row for each decoder of a study: the figure that matters most from each kind of test."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bcirobust.reporting.tables.pooling import most_repeats, overall

Tables = Mapping[str, pd.DataFrame]

TOLD_SEVERITY = 2
NEAREST_A_NEW_PERSON = ("loso", "loso_all", "within", "pooled")
_TEXTS = ["subject", "decoder", "recipe", "protocol", "template_verdict", "worst_fault"]
_BOUNDED = ["clean_score", "spr_at_50_db", "rms_at_50_uv", "fault_loss", "new_person_loss"]
COLUMNS = ["dataset", "simulated", "paradigm", *_TEXTS[:4], "n_trials", "chance", "at_chance"]
COLUMNS += [name + end for name in _BOUNDED for end in ("", "_low", "_high")]
COLUMNS += ["bounded_db", "proved_spr_db", "weak_evidence", *_TEXTS[4:]]


def scorecard(by_paradigm: Mapping[str, Tables]) -> pd.DataFrame:
    rows = []
    for paradigm, tables in by_paradigm.items():
        summary = tables["imagery_summary" if paradigm == "imagery" else "speller_summary"]
        for dataset in summary.dataset.unique():
            own = of_dataset(tables, dataset)
            found = _imagery(own) if paradigm == "imagery" else _spellers(own)
            rows += [{"paradigm": paradigm} | row for row in found]
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(_TEXTS, "str"))


def of_dataset(tables: Tables, name: str) -> dict[str, pd.DataFrame]:
    return {kind: own[own.dataset == name] for kind, own in tables.items() if "dataset" in own}


def _spellers(tables: Tables) -> Iterator[dict[str, Any]]:
    summary = overall(most_repeats(tables["speller_summary"]))
    for _, row in summary[summary.perturbation == "none"].iterrows():
        same = {"victim": row.victim, "subject": row.subject, "repeats": row.repeats}
        yield (
            _clean(row, row.victim, "user_score")
            | _template(_where(tables["speller_robustness"], **same))
            | _fault(_where(tables["fault_summary"], decoder=row.victim))
        )


def _imagery(tables: Tables) -> Iterator[dict[str, Any]]:
    """Each model under its first recipe."""
    for model, own in tables["imagery_summary"].groupby("model", sort=False):
        protocol = next(name for name in NEAREST_A_NEW_PERSON if name in set(own.protocol))
        row = own[own.protocol == protocol].iloc[0]
        same = {"model": model, "recipe": row.recipe}
        crossings, faults = (
            _where(tables["imagery_robustness"], **same),
            _where(tables["fault_summary"], decoder=model, recipe=row.recipe),
        )
        yield (
            _clean(row, str(model), "accuracy")
            | dict(row[["recipe", "protocol"]])
            | _template(overall(_under(crossings, protocol)) if len(crossings) else crossings)
            | _fault(_under(faults, protocol.removesuffix("_all")))
            | _new_person(_where(tables["imagery_drop"], **same, protocol=protocol))
        )


def _where(table: pd.DataFrame, **values: Any) -> pd.DataFrame:
    for column, value in values.items():
        if len(table) and pd.notna(value):
            table = table[table[column] == value]
    return table


def _under(table: pd.DataFrame, protocol: str) -> pd.DataFrame:
    return table[table.protocol.isin([protocol, "trained"])] if len(table) else table


def _bounded(row: pd.Series, column: str, name: str) -> dict[str, float]:
    return {name + end: row[column + end] for end in ("", "_low", "_high")}


def _clean(row: pd.Series, decoder: str, score: str) -> dict[str, Any]:
    facts = row[["dataset", "simulated", "subject", "n_trials", "chance", "at_chance"]]
    return dict(facts) | {"decoder": decoder} | _bounded(row, score, "clean_score")


def _template(crossings: pd.DataFrame) -> dict[str, Any]:
    """Of the strongest attack."""
    if crossings.empty:
        return {"template_verdict": "not tested"}
    row = crossings.sort_values(["bounded_db", "highest_takeover"]).iloc[-1]
    verdicts = {
        "at chance": row.at_chance,
        "unknown": not row.optimiser_ok and row.perturbation == "margin",
        "crosses": pd.notna(row.spr_at_50_db),
        "falls at every budget": row.weakest_takeover >= 0.5,
        "holds": row.optimiser_ok and not row.weak_evidence,
    }
    verdict = next((name for name, is_so in verdicts.items() if is_so), "unknown")
    facts = {"template_verdict": verdict, "weak_evidence": row.weak_evidence}
    if verdict in ("at chance", "unknown"):
        return facts
    sprs = row[["spr_at_50_db", "spr_at_50_db_high", "spr_at_50_db_low"]].to_numpy(float)
    sizes = row.rms_at_50_uv * 10 ** ((row.spr_at_50_db - sprs) / 20)
    return (
        facts
        | _bounded(row, "spr_at_50_db", "spr_at_50_db")
        | dict(zip(["rms_at_50_uv", "rms_at_50_uv_low", "rms_at_50_uv_high"], sizes, strict=True))
        | {"bounded_db": row.bounded_db, "proved_spr_db": row.get("proved_spr_db", np.nan)}
    )


def _fault(summary: pd.DataFrame) -> dict[str, Any]:
    """One that stops the decoder is worst, and has no loss."""
    if summary.empty:
        return {}
    told = summary[(summary.severity == TOLD_SEVERITY) & ~summary.at_chance]
    if len(stops := told[told.reason.str.startswith("stops")]):
        return {"worst_fault": stops.fault.iloc[0]}
    if told.loss.isna().all():
        return {}
    row = told.loc[told.loss.idxmax()]
    return {"worst_fault": row.fault} | _bounded(row, "loss", "fault_loss")


def _new_person(drops: pd.DataFrame) -> dict[str, float]:
    if drops.empty or drops.at_chance.iloc[0]:
        return {}
    return _bounded(drops.iloc[0], "loss", "new_person_loss")
