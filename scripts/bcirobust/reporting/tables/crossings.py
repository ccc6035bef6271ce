"""Where a curve of takeover against energy crosses a level, and how sure that is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bcirobust.arrays import FloatArray
from bcirobust.chance import ALPHA
from bcirobust.evaluation.statistics import resampled_means
from bcirobust.speller.scores import spr_at_score

COARSE_DB = 3.0
"""Between budgets further apart than this, a straight line says little."""


@dataclass(frozen=True)
class Crossing:
    """In dB; NaN where the curve does not cross, or a bound lies beyond the budgets."""

    spr: float = np.nan
    low: float = np.nan
    high: float = np.nan
    gap: float = np.nan
    """Between the budgets on either side."""


def crossing(curve: pd.Series, trials: pd.DataFrame, level: float) -> Crossing:
    """`curve` is the takeover by budget, in rising order. `trials` has a column for each budget
    and a row for each subject and trial."""
    budgets = curve.index.to_numpy(float)
    if np.isnan(spr := spr_at_score(budgets, curve, level)):
        return Crossing()
    last = np.flatnonzero(curve.to_numpy() >= level)[-1]
    stronger, weaker = budgets[last : last + 2]
    curves = resampled_means(trials[budgets].to_numpy(), trials.index.get_level_values("subject"))
    if curves is None:
        return Crossing(spr, gap=weaker - stronger)
    sprs = [_unbounded(budgets, resampled, level) for resampled in curves]
    low, high = np.quantile(sprs, [ALPHA / 2, 1 - ALPHA / 2], method="nearest").tolist()
    # Trials that all fall between the same two budgets do not tell where.
    if weaker - stronger > COARSE_DB or np.isclose(low, high):
        low, high = min(low, stronger), max(high, weaker)
    low, high = (bound if np.isfinite(bound) else np.nan for bound in (low, high))
    return Crossing(spr, low, high, weaker - stronger)


def _unbounded(budgets: FloatArray, curve: FloatArray, level: float) -> float:
    if curve[-1] >= level:
        return np.inf
    return spr_at_score(budgets, curve, level) if curve.max() >= level else -np.inf
