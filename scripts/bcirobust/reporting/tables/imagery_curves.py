"""Templates against motor-imagery decoders, in the shape of the spellers' tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bcirobust.chance import at_chance, commonest_share
from bcirobust.frames import stacked
from bcirobust.reporting.tables import robustness
from bcirobust.reporting.tables.files import DATASET

DECODER = ["model", "recipe", "protocol"]
_SPELLERS_ONLY = ["paradigm", "victim", "repeats", "flash_auc", "strength"]


def curve_tables(
    trials: pd.DataFrame, facts: Mapping[str, Mapping[str, Any]]
) -> dict[str, pd.DataFrame]:
    """From a row for each fold, budget and trial."""
    curves, crossings = [], []
    for (dataset, model, recipe, trained), own in trials.groupby(["dataset", *DECODER], sort=False):
        for protocol in _scored_as(trained, facts[dataset]["protocols"]):
            scored = own[own.is_test | (protocol == "loso_all")].assign(
                paradigm="imagery", victim=model, repeats=0, perturbation="margin"
            )
            curve = robustness.with_everyone(_by_budget(scored))
            keys = {"model": model, "recipe": recipe, "protocol": protocol}
            curves.append(_named(curve, keys))
            crossings.append(_named(robustness.robustness(curve, scored), keys))
    return {"imagery_curves": stacked(curves), "imagery_robustness": stacked(crossings)}


def _scored_as(trained: str, asked: list[str]) -> list[str]:
    return [name for name in asked if name.removesuffix("_all") == trained] or [trained]


def _by_budget(trials: pd.DataFrame) -> pd.DataFrame:
    """Each trial has as many pairs that can be taken over, so its shares average."""
    keys = [*robustness.FACING, "perturbation", "trial_spr_db"]
    same = ["template_rms_uv", "access", "n_queries", "margin_works"]
    curves = trials.groupby(keys, sort=False).agg(
        **{name: (name, "mean") for name in ("user_score", "attacker_score", "takeover")},
        **{name: (name, "first") for name in same},
        clean_score=("is_right", "mean"),
        chance=("label", commonest_share),
        n_trials=("trial", "size"),
    )
    guesses = at_chance(curves.clean_score, curves.n_trials, curves.pop("chance"))
    return curves.assign(at_chance=guesses).reset_index()


def _named(table: pd.DataFrame, keys: Mapping[str, str]) -> pd.DataFrame:
    table = table.drop(columns=_SPELLERS_ONLY, errors="ignore").assign(**keys)
    first = [*DATASET, *DECODER]
    return table[[*first, *table.columns.difference(first, sort=False)]]
