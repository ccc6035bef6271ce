"""What a motor-imagery decoder loses on a new person."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bcirobust.evaluation.statistics import interval
from bcirobust.frames import stacked
from bcirobust.imagery import uses
from bcirobust.imagery.scores import drop
from bcirobust.reporting.tables.files import DATASET, published

NETWORK = [*DATASET, "model", "recipe"]
CONDITION = [*NETWORK, "protocol"]


def drop_table(summary: pd.DataFrame, facts: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """Equation 4.2, from each dataset's mean accuracies. A decoder at chance has none, nor has
    one that was trained elsewhere."""
    summary = summary[summary.uses != uses.UNKNOWN]
    within = summary[summary.protocol == "within"].rename(columns={"accuracy": "within_accuracy"})
    across = summary.loc[summary.protocol.str.startswith("loso"), [*CONDITION, "accuracy"]]
    table = across.merge(within[[*NETWORK, "within_accuracy", "chance", "at_chance"]])
    table = table[[*CONDITION, "within_accuracy", "accuracy", "chance", "at_chance"]]
    lost = drop(
        table.within_accuracy.to_numpy(), table.accuracy.to_numpy(), table.chance.to_numpy()
    )
    theirs = published("buergi2020_table4_1").set_index(["model", "dataset"]).drop_percent / 100
    return table.assign(
        drop=np.where(table.at_chance, np.nan, lost),
        published_drop=np.array(
            [
                theirs.get((row.model, facts[row.dataset]["source"]), np.nan)
                if (row.recipe, row.protocol) == ("thesis", "loso_all")
                else np.nan
                for row in table.itertuples()
            ]
        ),
    )


def with_losses(drops: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """The difference in accuracy too. Its interval pairs the subjects, or their test trials."""
    by_trial = trials.groupby([*CONDITION, "subject", "session", "trial"]).accuracy.mean()
    bounds = []
    for row in drops.itertuples():
        within, across = (
            by_trial[row.dataset, row.simulated, row.model, row.recipe, protocol]
            for protocol in ("within", row.protocol)
        )
        losses = (
            _paired_losses(within, across)
            if row.protocol == "loso"
            else (within.groupby("subject").mean() - across.groupby("subject").mean())
        )
        bounds.append(interval(losses, False, losses.index.get_level_values("subject")))
    low, high = np.reshape(bounds, (-1, 2)).T
    return drops.assign(loss=drops.within_accuracy - drops.accuracy, loss_low=low, loss_high=high)


def _paired_losses(within: pd.Series, across: pd.Series) -> pd.Series:
    """Both are in the test trials' order, though `loso` also numbers the training trials."""
    return within - across.to_numpy()


def thesis_table(drops: pd.DataFrame) -> pd.DataFrame:
    """Table 4.1, in percent: models down, datasets across."""
    if drops.empty:
        return drops
    rows = stacked(
        [drops.assign(values="ours"), drops.assign(values="published", drop=drops.published_drop)]
    )
    keys = ["simulated", "recipe", "protocol", "model", "values"]
    rows = rows[(rows["values"] == "ours") | rows["drop"].notna()]
    table = 100 * rows.pivot(index=keys, columns="dataset", values="drop")
    table = table.rename(columns={name: f"{name} data" for name in (*keys, "average")})
    return table.assign(average=table.mean(axis=1)).rename_axis(columns=None).reset_index()
