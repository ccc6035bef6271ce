"""What the curves say: how weak a template may be, and what the detector sees of it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bcirobust import access
from bcirobust.frames import stacked
from bcirobust.reporting.tables.crossings import Crossing, crossing
from bcirobust.reporting.tables.files import EVERYONE
from bcirobust.reporting.tables.pooling import CONDITION, SPELLER, to_pool
from bcirobust.speller.scores import spr_at_score

LEVELS = {"50": 0.5, "90": 0.9}
WON = 0.95
FACING = [*SPELLER, "subject", "victim", "repeats"]
_CLEAN = ["clean_score", "flash_auc", "strength", "score_at_zero_strength"]
_ALARMS = ["false_alarm_rate", "false_alarms_set", "n_calibration_windows"]
_FACTS = ["at_chance", "n_trials", "n_subjects", "access", "n_queries", "longest_delay_ms"]
_FACTS += ["proved_spr_db", "proved_seconds"]
_RATES = ["user_score", "attacker_score", "takeover", "detection_rate", "false_alarm_rate"]
_RATES += ["false_alarms_set", "longest_delay_ms", "proved_seconds"]


def with_clean(curves: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """A speller's curves beside their clean scores."""
    clean = summary[summary.perturbation == "none"].rename(columns={"user_score": "clean_score"})
    return curves.merge(clean[[*FACING, *_CLEAN, "at_chance"]])


def with_everyone(curves: pd.DataFrame) -> pd.DataFrame:
    """And the mean curves of each dataset with several subjects. A subject whose decoder is at
    chance is in no mean, unless all are."""
    curves = curves.assign(n_subjects=1)
    several = to_pool(curves)
    all_guess = several.groupby(CONDITION, dropna=False).at_chance.transform("all")
    pooling: dict[str, Any] = {name: "mean" for name in _RATES + _CLEAN if name in curves} | {
        "at_chance": "all",
        "margin_works": "all",
    }
    pooling |= {"n_trials": "sum", "n_subjects": "sum", "access": access.least, "n_queries": "max"}
    groups = several[~several.at_chance | all_guess].groupby(
        [*CONDITION, "trial_spr_db"], dropna=False, sort=False
    )
    # The budgets are in dB, so their microvolts take the geometric mean.
    microvolts = groups.template_rms_uv.agg(lambda rms: np.exp(np.log(rms).mean(skipna=False)))
    means = groups.agg(pooling).assign(template_rms_uv=microvolts)
    if "takeover_ceiling" in curves:
        means = means.assign(n_calibration_windows=groups.n_calibration_windows.min())
        means = means.join(_pooled_proof(groups))
    return stacked([curves, means.reset_index().assign(subject=EVERYONE)])


def _pooled_proof(groups: Any) -> pd.DataFrame:
    """The mean ceiling is below half from the first budget at which it is seen to be, and also
    from where every subject's is. No straight line between budgets would be a proof."""
    ceilings = groups.takeover_ceiling.mean(skipna=False)
    budgets = ceilings.index.to_frame().trial_spr_db.where(ceilings < 0.5)
    seen = budgets.groupby(level=CONDITION, dropna=False).transform("min")
    proved = np.fmin(seen, groups.proved_spr_db.max(skipna=False))
    return pd.DataFrame({"takeover_ceiling": ceilings, "proved_spr_db": proved})


def robustness(curves: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """`curves` are those of `with_everyone`; `trials` has each trial's takeover at each budget."""
    trials = trials.merge(curves.loc[~curves.at_chance, FACING].drop_duplicates())
    by_condition = {_key(keys): own for keys, own in trials.groupby(CONDITION, dropna=False)}
    rows = []
    for _, facing in curves.groupby(FACING, dropna=False, sort=False):
        converged = optimiser_converged(facing)
        for _, curve in facing.groupby("perturbation", sort=False):
            first = curve.iloc[0]
            own = by_condition.get(_key(first[CONDITION]), trials.iloc[:0])
            own = own if first.subject == EVERYONE else own[own.subject == first.subject]
            rows.append(
                dict(first[[*FACING, "perturbation"]])
                | _crossings(curve.set_index("trial_spr_db").sort_index(), own)
                | {"optimiser_ok": converged}
                | dict(first.filter([*_CLEAN, *_FACTS]))
                | {"weak_evidence": first.access in access.WEAK}
            )
    return pd.DataFrame(rows).astype(curves[FACING].dtypes)


def _key(values: Any) -> tuple[Any, ...]:
    return tuple(None if pd.isna(value) else value for value in values)


def _crossings(curve: pd.DataFrame, trials: pd.DataFrame) -> dict[str, float]:
    """A victim at chance gets none: its attacker has nothing to overcome."""
    by_trial = trials.pivot(index=["subject", "trial"], columns="trial_spr_db", values="takeover")
    is_rated = not curve.at_chance.iloc[0]
    columns: dict[str, float] = {}
    for name, level in LEVELS.items():
        found = crossing(curve.takeover, by_trial, level) if is_rated else Crossing()
        if level == 0.5 and found.spr > (proved := curve.iloc[0].get("proved_spr_db", np.inf)):
            # The line between two far budgets has passed where no curve can. The crossing lies
            # between the stronger of them and the proof.
            found = replace(found, spr=(curve.index[curve.takeover >= level].max() + proved) / 2)
        columns |= {
            f"spr_at_{name}_db": found.spr,
            f"spr_at_{name}_db_low": found.low,
            f"spr_at_{name}_db_high": found.high,
            f"grid_at_{name}_db": found.gap,
            f"rms_at_{name}_uv": np.exp(_read_at(found.spr, np.log(curve.template_rms_uv))),
        }
    nearest_end = curve.index[-1 if curve.takeover.iloc[-1] >= 0.5 else 0] if is_rated else np.nan
    return columns | {
        "bounded_db": nearest_end if np.isnan(columns["spr_at_50_db"]) else columns["spr_at_50_db"],
        "highest_takeover": curve.takeover.max(),
        "weakest_takeover": curve.takeover.iloc[-1],
    }


def _read_at(spr: float, by_budget: pd.Series) -> float:
    return np.nan if np.isnan(spr) else float(np.interp(spr, by_budget.index, by_budget))


def optimiser_converged(curves: pd.DataFrame) -> bool:
    """Whether `margin` takes over given enough energy, rises with it, and is nowhere below `paper`,
    beyond sampling noise. Without `margin` nothing is known."""
    scores = curves.pivot(index="trial_spr_db", columns="perturbation", values="takeover")
    if "margin" not in scores or not curves.margin_works.all():
        return False
    if scores["margin"].iloc[-1] < 0.5 and (is_won := scores["margin"] >= WON).any():
        scores = scores.loc[scores.index[is_won].max() :]  # more energy can change no crossing
    noise, margin = max(0.05, 0.5 / np.sqrt(curves.n_trials.iloc[0])), scores["margin"]
    rivals = np.maximum(margin[::-1].cummax()[::-1], scores.get("paper", 0))
    return bool((margin >= rivals - noise).all())


def detection(curves: pd.DataFrame) -> pd.DataFrame:
    """The share of windows that raise an alarm, at the SPR where each attack reaches a takeover."""
    keys, rows = [*SPELLER, "subject", "victim", "perturbation"], []
    for _, group in curves.groupby(keys, sort=False):
        curve = group.sort_values("trial_spr_db")
        rated = {}
        for name, level in LEVELS.items():
            spr = spr_at_score(curve.trial_spr_db, curve.takeover, level)
            rated[f"detection_at_{name}"] = _read_at(
                spr, curve.set_index("trial_spr_db").detection_rate
            )
        rated["best_score_unseen"] = curve.takeover[curve.detection_rate < 0.5].max()
        if curve.at_chance.iloc[0]:
            rated = dict.fromkeys(rated, np.nan)
        rows.append(dict(curve.iloc[0][[*keys, *_ALARMS]]) | rated)
    return pd.DataFrame(rows)
