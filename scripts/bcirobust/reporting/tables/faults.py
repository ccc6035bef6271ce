"""The tables of everyday faults, alike for all paradigms."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bcirobust.chance import ALPHA
from bcirobust.evaluation.statistics import FEWEST, interval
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


def loss_interval(losses: pd.Series, rows: pd.DataFrame) -> tuple[float, float]:
    """Over five subjects or more; for fewer, over their trials, which speaks for them alone."""
    if len(rows) >= FEWEST or rows.empty or rows.n_trials.min() < FEWEST:
        return interval(losses, binary=False)
    error = np.sqrt((rows.loss_se**2).sum()) / len(rows)
    doubt = error * stdtrit(rows.n_trials.sum() - len(rows), 1 - ALPHA / 2)
    return (losses.mean() - doubt, losses.mean() + doubt) if doubt else (np.nan, np.nan)


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """Means over the subjects who have a score."""
    keys, rows = [*DECODER, "fault", "severity", "unit"], []
    for values, group in rated(scores).groupby(keys, dropna=False, sort=False):
        scored = group[group.reason.isna()]
        low, high = loss_interval(loss(scored), scored)
        reasons = group.reason.dropna().sort_values(ascending=False)  # "stops" before "not run"
        rows.append(
            dict(zip(keys, values, strict=True))
            | {"subject": EVERYONE, "size": group["size"].mean(), **scored[MEASURES].mean()}
            | {"loss": loss(scored).mean(), "loss_low": low, "loss_high": high}
            | {"n_subjects": len(scored), "at_chance": group.at_chance.all()}
            | {"reason": next(iter(reasons), None)}
        )
    return typed(pd.DataFrame(rows))
