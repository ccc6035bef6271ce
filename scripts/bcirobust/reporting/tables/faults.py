"""The tables of everyday faults, alike for all paradigms."""

from collections.abc import Mapping, Sequence

import pandas as pd

from bcirobust.evaluation.statistics import interval
from bcirobust.reporting.tables.files import DATASET, EVERYONE, Part, gather

DECODER = [*DATASET, "paradigm", "decoder", "recipe", "protocol"]
MEASURES = ["score", "clean_score", "flash_auc", "clean_flash_auc"]


def build(parts: Mapping[str, Sequence[Part]]) -> dict[str, pd.DataFrame]:
    if not parts.get("faults"):
        return {}
    scores, electrodes = (typed(gather(parts[kind])) for kind in ("faults", "electrodes"))
    return {
        "fault_scores": scores,
        "fault_summary": summarise(scores),
        "fault_electrodes": electrodes,
    }


def typed(frame: pd.DataFrame) -> pd.DataFrame:
    """With one name for the decoder, and text columns that are text even where all are null."""
    named = frame.rename(columns={"victim": "decoder", "model": "decoder"})
    return named.astype(dict.fromkeys(["recipe", "protocol", "reason"], "str"))


def loss(rows: pd.DataFrame) -> pd.Series:
    """In flash AUC for P300, whose few characters say little; else in the score."""
    return (rows.clean_flash_auc - rows.flash_auc).fillna(rows.clean_score - rows.score)


def rated(rows: pd.DataFrame) -> pd.DataFrame:
    """A subject whose decoder is at chance has nothing to lose, and is in no mean unless all
    are."""
    all_guess = rows.groupby(DECODER, dropna=False).at_chance.transform("all")
    return rows[~rows.at_chance | all_guess]


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """Means over the subjects who have a score, with an interval over five or more."""
    keys, rows = [*DECODER, "fault", "severity", "unit"], []
    for values, group in rated(scores).groupby(keys, dropna=False, sort=False):
        scored = group[group.reason.isna()]
        low, high = interval(loss(scored), binary=False)
        reasons = group.reason.dropna().sort_values(ascending=False)  # "stops" before "not run"
        rows.append(
            dict(zip(keys, values, strict=True))
            | {"subject": EVERYONE, "size": group["size"].mean(), **scored[MEASURES].mean()}
            | {"loss": loss(scored).mean(), "loss_low": low, "loss_high": high}
            | {"n_subjects": len(scored), "at_chance": group.at_chance.all()}
            | {"reason": next(iter(reasons), None)}
        )
    return typed(pd.DataFrame(rows))
