"""What a motor-imagery accuracy is made of."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bcirobust.chance import at_chance, commonest_share
from bcirobust.evaluation.statistics import interval
from bcirobust.reporting.tables.faults import loss_interval
from bcirobust.reporting.tables.files import DATASET, EVERYONE

SUSPECTS = ("eyes", "occipital", "first_second")
AS_MUCH = 0.9
"""Of the motor channels' margin above chance."""
STRICT = 0.001
"""The level of the test against chance, since many controls are tested and one alarm is enough."""


def shortcuts(predictions: pd.DataFrame, facts: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """From the controls' trials, a row for each control and protocol."""
    rows = []
    for (*dataset, control), own in predictions.groupby([*DATASET, "control"], sort=False):
        keys = dict(zip(DATASET, dataset, strict=True)) | {"subject": EVERYONE, "control": control}
        for protocol in facts[keys["dataset"]]["protocols"]:
            trials = own[own.protocol == protocol.removesuffix("_all")]
            trials = trials[trials.is_test.fillna(True) | (protocol == "loso_all")]
            rows.append(keys | {"protocol": protocol} | _scored(trials))
    table = pd.DataFrame(rows).astype({"reason": "str"})
    return table.assign(is_shortcut=_is_shortcut(table))


def _scored(trials: pd.DataFrame) -> dict[str, Any]:
    """Over the subjects for whom it was run."""
    if trials.reason.notna().all():
        blank = dict.fromkeys(["accuracy", "accuracy_low", "accuracy_high", "chance"], np.nan)
        reason = f"not run: {trials.reason.iloc[0]}"
        return blank | {"n_trials": 0, "n_subjects": 0, "at_chance": False, "reason": reason}
    trials = trials[trials.reason.isna()]
    is_right = 1.0 * (trials.label == trials.predicted)
    accuracy = is_right.groupby(trials.subject).mean().mean()
    chance = trials.groupby("subject").label.agg(commonest_share).mean()
    low, high = interval(is_right, subjects=trials.subject)
    return {"accuracy": accuracy, "accuracy_low": low, "accuracy_high": high, "chance": chance} | {
        "n_trials": len(trials),
        "n_subjects": trials.subject.nunique(),
        "at_chance": bool(at_chance(accuracy, len(trials), chance)),
        "reason": None,
    }


def _is_shortcut(table: pd.DataFrame) -> pd.Series:
    """Before the cue, anything above chance is. Where there are no motor channels to compare with,
    all channels stand in."""
    margin, same = table.accuracy - table.chance, [table.dataset, table.protocol]
    motor, whole = (
        margin.where(table.control == name).groupby(same).transform("max")
        for name in ("motor", "all")
    )
    is_clear = table.reason.isna() & ~at_chance(
        table.accuracy.fillna(0), table.n_trials, table.chance, STRICT
    )
    rivals = table.control.isin(SUSPECTS) & (margin >= AS_MUCH * motor.fillna(whole))
    return is_clear & (rivals | (table.control == "before_cue"))


def regions(scores: pd.DataFrame) -> pd.DataFrame:
    """Each subject's rows, and their means with an interval."""
    scores = scores.rename(columns={"score": "accuracy", "clean_score": "clean_accuracy"})
    scores = scores.assign(loss=scores.clean_accuracy - scores.accuracy)
    keys, means = [*DATASET, "model", "recipe", "protocol", "region"], []
    for values, own in scores.groupby(keys, sort=False):
        scored = own[own.reason.isna()]
        low, high = loss_interval(scored.loss, scored)
        means.append(
            dict(zip(keys, values, strict=True))
            | dict(scored[["accuracy", "clean_accuracy", "loss", "chance"]].mean())
            | {"subject": EVERYONE, "loss_low": low, "loss_high": high}
            | {"n_trials": scored.n_trials.sum(), "at_chance": own.at_chance.all()}
            | {"reason": None if len(scored) else own.reason.iloc[0]}
        )
    return pd.concat([scores, pd.DataFrame(means).astype({"reason": "str"})], ignore_index=True)
