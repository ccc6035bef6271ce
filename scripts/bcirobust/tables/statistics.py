"""Intervals and tests."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from bcirobust.arrays import FloatArray
from bcirobust.tables.files import stacked

ALPHA = 0.05
RESAMPLES = 2000
FEWEST = 5
"""With fewer values than this, a bootstrap interval is far too narrow, so there is none."""


def interval(
    scores: ArrayLike, binary: bool = True, strata: ArrayLike | None = None
) -> tuple[float, float]:
    """A 95 % percentile bootstrap interval for the mean of independent values.

    Where `binary` scores are all 0 or all 1, resampling would claim certainty; the
    exact binomial bound stands in. With `strata`, each is resampled alone and weighs the same.
    """
    values = np.asarray(scores, float)
    if len(values) < FEWEST or np.isnan(values).any():
        return np.nan, np.nan
    bound = (ALPHA / 2) ** (1 / len(values))
    if binary and ((values == 1).all() or (values == 0).all()):
        return (bound, 1.0) if values[0] else (0.0, 1 - bound)
    rng, labels = (
        np.random.default_rng(0),
        np.zeros(len(values)) if strata is None else np.asarray(strata),
    )
    parts = (values[labels == label] for label in np.unique(labels))
    means = [rng.choice(part, (RESAMPLES, len(part))).mean(axis=1) for part in parts]
    low, high = np.quantile(np.mean(means, axis=0), [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def with_intervals(
    frame: pd.DataFrame,
    keys: list[str],
    columns: list[str],
    binary: bool = True,
    strata: str | None = None,
) -> pd.DataFrame:
    """For each group, the columns' means and their `_low` and `_high` bounds over its rows."""
    rows = []
    for values, group in frame.groupby(keys, dropna=False, sort=False):
        row = dict(zip(keys, values, strict=True))
        for name in columns:
            low, high = interval(group[name], binary, group.get(strata))
            row |= {name: group[name].mean(), f"{name}_low": low, f"{name}_high": high}
        rows.append(row)
    return pd.DataFrame(rows).astype(frame[keys].dtypes)


def at_chance(score: ArrayLike, n_trials: ArrayLike, chance: ArrayLike) -> np.ndarray:
    """Whether guessing could well have scored as much (one-sided binomial test)."""
    return stats.binom.sf(np.rint(np.multiply(score, n_trials)) - 1, n_trials, chance) > ALPHA


def holm(p_values: ArrayLike) -> FloatArray:
    """Holm's correction for multiple comparisons."""
    p = np.asarray(p_values, float)
    order, corrected = np.argsort(p), np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return corrected


def paired_tests(frame: pd.DataFrame, family: list[str], between: str, value: str) -> pd.DataFrame:
    """Wilcoxon's signed-rank test over subjects for each pair, corrected within each family."""
    tables = []
    for keys, group in frame.groupby(family, sort=False):
        scores, rows = group.pivot_table(value, "subject", between, sort=False), []
        for first, second in combinations(scores, 2):
            differences = (scores[first] - scores[second]).dropna().round(12)
            if len(differences) > 1:
                p = stats.wilcoxon(differences).pvalue if differences.any() else 1.0
                rows.append((value, first, second, len(differences), differences.mean(), p))
        table = pd.DataFrame(
            rows, columns=["measure", "first", "second", "n_subjects", "difference", "p"]
        )
        tables.append(
            table.assign(p_holm=holm(table.p), **dict(zip(family, keys, strict=True)))[
                [*family, *table, "p_holm"]
            ]
        )
    return stacked(tables)
