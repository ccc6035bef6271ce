"""What the curves say: how weak a template may be, what a defence adds, what a detector sees."""

import numpy as np
import pandas as pd

from bcirobust.registry import DEFENCES
from bcirobust.speller.scores import spr_at_score
from bcirobust.tables.files import DATASET, EVERYONE, stacked

SPELLER = [*DATASET, "paradigm"]
CONDITION = [*SPELLER, "victim", "perturbation", "repeats"]
LEVELS = {"50": 0.5, "90": 0.9}
WORTHWHILE_DB = 3.0
"""A defence that does not even double the attacker's energy fails."""


def build(curves: pd.DataFrame, summary: pd.DataFrame) -> dict[str, pd.DataFrame]:
    curves = with_everyone(curves)
    crossings = robustness(curves, summary)
    return {
        "speller_robustness": crossings,
        "speller_defences": defences(most_repeats(crossings)),
        "speller_detection": detection(most_repeats(curves)),
    }


def shared_repeats(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows at numbers of repeats that all of a dataset's subjects have; all of SSVEP's."""
    subjects = frame.subject.where(frame.subject != EVERYONE)
    having = subjects.groupby([frame.dataset, frame.repeats.fillna(0)]).transform("nunique")
    return frame[having == subjects.groupby(frame.dataset).transform("nunique")]


def most_repeats(frame: pd.DataFrame) -> pd.DataFrame:
    """At the most repeats that a dataset's subjects share; where they share none, at their own."""
    repeats, is_shared = frame.repeats.fillna(0), frame.index.isin(shared_repeats(frame).index)
    shared = repeats.where(is_shared).groupby(frame.dataset).transform("max")
    own = repeats.groupby([frame.dataset, frame.subject]).transform("max")
    return frame[repeats == shared.fillna(own)]


def to_pool(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows that a mean over subjects takes in."""
    return shared_repeats(frame[frame.groupby("dataset").subject.transform("nunique") > 1])


def with_everyone(curves: pd.DataFrame) -> pd.DataFrame:
    """With the mean curves of each dataset that has several subjects."""
    several = to_pool(curves)
    rates = dict.fromkeys(
        ["user_score", "attacker_score", "detection_rate", "false_alarm_rate"], "mean"
    )
    means = several.groupby([*CONDITION, "trial_spr_db"], dropna=False, sort=False).agg(
        rates | {"n_trials": "sum"}
    )
    return stacked([curves, means.reset_index().assign(subject=EVERYONE)])


def robustness(curves: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    keys, rows = [*SPELLER, "subject", "victim", "repeats"], []
    for values, group in curves.groupby(keys, dropna=False, sort=False):
        scores = group.pivot_table(
            "attacker_score", "trial_spr_db", "perturbation", sort=False
        ).sort_index()
        converged = optimiser_converged(scores, group.n_trials.iloc[0])
        for attack, curve in scores.items():
            crossings = {
                f"spr_at_{n}_db": spr_at_score(curve.index, curve, level)
                for n, level in LEVELS.items()
            }
            ends = {
                "highest_score": curve.max(),
                "lowest_score": curve.min(),
                "optimiser_ok": converged,
            }
            rows.append(
                dict(zip(keys, values, strict=True)) | {"perturbation": attack} | crossings | ends
            )
    clean = summary[summary.perturbation == "none"].rename(columns={"user_score": "clean_score"})
    return (
        pd.DataFrame(rows)
        .astype(curves[keys].dtypes)
        .merge(clean[[*keys, "clean_score", "flash_auc", "strength"]])
    )


def optimiser_converged(scores: pd.DataFrame, n_trials: int) -> bool:
    """Whether `margin` rises with energy and is nowhere below `paper`, beyond sampling noise.

    `scores` has a column for each attack and rises in SPR. Without `margin` nothing is known.
    """
    if "margin" not in scores:
        return False
    noise, margin = max(0.05, 0.5 / np.sqrt(n_trials)), scores["margin"]
    rivals = np.maximum(margin[::-1].cummax()[::-1], scores.get("paper", 0))
    rises = margin.iloc[0] > margin.iloc[-1] + noise or margin.min() >= 0.5
    return bool(rises and (margin >= rivals - noise).all())


def defences(crossings: pd.DataFrame) -> pd.DataFrame:
    """Each defence against `margin` crafted on it, beside the victim that it defends."""
    margin, keys = crossings[crossings.perturbation == "margin"], [*SPELLER, "subject"]
    pairs = pd.DataFrame(
        [(d, v) for d, victims in DEFENCES.items() for v in victims],
        columns=["victim", "undefended"],
    )
    both = margin.merge(pairs).merge(
        margin, left_on=[*keys, "undefended"], right_on=[*keys, "victim"], suffixes=("", "_plain")
    )
    table = both[[*keys, "victim", "undefended", "strength"]].assign(
        **{
            f"extra_db_at_{n}": both[f"spr_at_{n}_db_plain"] - both[f"spr_at_{n}_db"]
            for n in LEVELS
        },
        clean_score_lost=both.clean_score_plain - both.clean_score,
        flash_auc_lost=both.flash_auc_plain - both.flash_auc,
    )
    verdicts = {
        "unknown: the optimiser failed": ~both.optimiser_ok,
        "fails": (table.extra_db_at_50 < WORTHWHILE_DB) | (both.lowest_score >= 0.5),
        "helps": table.extra_db_at_50.notna(),
    }
    return table.assign(
        verdict=np.select(list(verdicts.values()), list(verdicts), "unknown: outside the budgets")
    )


def detection(curves: pd.DataFrame) -> pd.DataFrame:
    """The share of windows that raise an alarm, at the SPR where each attack reaches a score."""
    keys, rows = [*SPELLER, "subject", "victim", "perturbation"], []
    for values, group in curves.groupby(keys, sort=False):
        curve = group.sort_values("trial_spr_db")
        row = dict(zip(keys, values, strict=True)) | {
            "false_alarm_rate": curve.false_alarm_rate.iloc[0]
        }
        for name, level in LEVELS.items():
            spr = spr_at_score(curve.trial_spr_db, curve.attacker_score, level)
            row[f"detection_at_{name}"] = np.interp(spr, curve.trial_spr_db, curve.detection_rate)
        rows.append(
            row | {"best_score_unseen": curve.attacker_score[curve.detection_rate < 0.5].max()}
        )
    return pd.DataFrame(rows)
