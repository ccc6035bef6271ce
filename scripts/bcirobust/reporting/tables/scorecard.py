"""One row for each decoder of a study: the figure that matters most from each kind of test."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bcirobust.imagery.uses import UNKNOWN
from bcirobust.reporting.tables.faults import summarise
from bcirobust.reporting.tables.files import EVERYONE
from bcirobust.reporting.tables.pooling import most_repeats, overall

Tables = Mapping[str, pd.DataFrame]

TOLD_SEVERITY = 2
NEAREST_A_NEW_PERSON = ("loso", "loso_all", "within", "pooled")
_TEXTS = ["subject", "decoder", "recipe", "protocol", "template_verdict", "worst_fault"]
_BOUNDED = ["clean_score", "spr_at_50_db", "rms_at_50_uv", "fault_loss", "new_person_loss"]
COLUMNS = ["dataset", "simulated", "paradigm", *_TEXTS[:4], "n_trials", "chance", "at_chance"]
COLUMNS += [name + end for name in _BOUNDED for end in ("", "_low", "_high")]
COLUMNS += ["repeats", "n_subjects", "n_template_subjects", "n_fault_subjects"]
COLUMNS += ["bounded_db", "proved_spr_db", "weak_evidence", *_TEXTS[4:]]


def scorecard(by_paradigm: Mapping[str, Tables]) -> pd.DataFrame:
    rows = []
    for paradigm, tables in by_paradigm.items():
        summary = tables["imagery_summary" if paradigm == "imagery" else "speller_summary"]
        for dataset in summary.dataset.unique():
            own = of_dataset(tables, dataset)
            found = _imagery(own) if paradigm == "imagery" else _spellers(own)
            rows += [{"paradigm": paradigm} | row for row in found]
    return pd.DataFrame(rows, columns=COLUMNS).astype(
        dict.fromkeys(_TEXTS, "str") | {"repeats": "Int64"}
    )


def of_dataset(tables: Tables, name: str) -> dict[str, pd.DataFrame]:
    return {kind: own[own.dataset == name] for kind, own in tables.items() if "dataset" in own}


def _spellers(tables: Tables) -> Iterator[dict[str, Any]]:
    """Subjects who share no count of repeats have no mean, and get a row each."""
    summary = most_repeats(tables["speller_summary"]).query("perturbation == 'none'")
    for _, row in overall(summary).iterrows():
        crossings = _where(tables["speller_robustness"], victim=row.victim, repeats=row.repeats)
        faults, n_subjects = tables["fault_summary"], summary.subject.nunique() - 1
        if row.subject != EVERYONE:
            crossings, n_subjects = _where(crossings, subject=row.subject), 1
            if len(faults):
                faults = summarise(_where(tables["fault_scores"], subject=row.subject))
        yield (
            _clean(row, row.victim, "user_score")
            | {"repeats": row.repeats, "n_subjects": n_subjects}
            | _template(crossings)
            | _fault(_where(faults, decoder=row.victim))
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
            | dict(row[["recipe", "protocol", "n_subjects"]])
            | ({"recipe": None, "protocol": "trained"} if row.uses == UNKNOWN else {})
            | _template(_under(crossings, protocol))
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
    """Of the strongest attack, from one decoder's rows for all subjects and their mean."""
    if crossings.empty:
        return {"template_verdict": "not tested"}
    fallen = crossings[(crossings.highest_takeover >= 0.5) & ~crossings.at_chance]
    row = overall(crossings).sort_values(["bounded_db", "highest_takeover"]).iloc[-1]
    verdicts = {
        "at chance": row.at_chance,
        "unknown": not row.optimiser_ok and row.perturbation == "margin",
        "crosses": pd.notna(row.spr_at_50_db),
        "falls at every budget": row.weakest_takeover >= 0.5,
        "falls for some subjects": len(fallen),
        "holds": row.optimiser_ok and not row.weak_evidence,
    }
    verdict = next((name for name, is_so in verdicts.items() if is_so), "unknown")
    facts = {"template_verdict": verdict, "weak_evidence": row.weak_evidence}
    facts["n_template_subjects"] = row.n_subjects
    if verdict == "falls for some subjects":
        return facts | {"bounded_db": fallen.bounded_db.max()}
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
    if summary.at_chance.all():
        return {"n_fault_subjects": 0}
    told = summary[summary.severity == TOLD_SEVERITY]
    if len(stops := told[told.reason.str.startswith("stops")]):
        return {"worst_fault": stops.fault.iloc[0]}
    if told.loss.isna().all():
        return {}
    row = told.loc[told.loss.idxmax()]
    facts = {"worst_fault": row.fault, "n_fault_subjects": row.n_subjects}
    return facts | _bounded(row, "loss", "fault_loss")


def _new_person(drops: pd.DataFrame) -> dict[str, float]:
    if drops.empty or drops.at_chance.iloc[0]:
        return {}
    return _bounded(drops.iloc[0], "loss", "new_person_loss")
