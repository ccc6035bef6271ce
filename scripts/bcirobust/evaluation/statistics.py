"""Intervals and tests."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from bcirobust.arrays import FloatArray
from bcirobust.chance import ALPHA
from bcirobust.frames import stacked

RESAMPLES = 2000
FEWEST = 5
"""With fewer values than this, a bootstrap interval is far too narrow, so there is none."""


def resampled_means(values: FloatArray, subjects: ArrayLike | None = None) -> FloatArray | None:
    """(resamples, ...): bootstrap means of independent rows; None if there are too few.

    Rows that belong to `subjects` give the mean over the subjects' means. Enough subjects are
    resampled themselves; of fewer, each one's rows are, which speaks for those people alone.
    """
    if len(values) < FEWEST:
        return None
    owners = np.zeros(len(values)) if subjects is None else np.asarray(subjects)
    parts = [values[owners == owner] for owner in np.unique(owners)]
    if len(parts) >= FEWEST:
        parts = [np.array([part.mean(axis=0) for part in parts])]
    rng = np.random.default_rng(0)
    weights = (
        rng.multinomial(len(part), np.full(len(part), 1 / len(part)), RESAMPLES) for part in parts
    )
    return np.mean([w @ part / len(part) for w, part in zip(weights, parts, strict=True)], axis=0)


def interval(
    scores: ArrayLike, binary: bool = True, subjects: ArrayLike | None = None
) -> tuple[float, float]:
    """A 95 % percentile bootstrap interval for the mean.

    Where `binary` scores are all 0 or all 1, resampling would claim certainty; the exact binomial
    bound stands in.
    """
    values = np.asarray(scores, float)
    if np.isnan(values).any() or (means := resampled_means(values, subjects)) is None:
        return np.nan, np.nan
    bound = (ALPHA / 2) ** (1 / len(values))
    if binary and ((values == 1).all() or (values == 0).all()):
        return (bound, 1.0) if values[0] else (0.0, 1 - bound)
    low, high = np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def with_intervals(
    frame: pd.DataFrame,
    keys: list[str],
    columns: list[str],
    binary: bool = True,
    pooled: bool = False,
) -> pd.DataFrame:
    """For each group, the columns' means and their `_low` and `_high` bounds over its rows.

    `pooled` rows are the trials of several subjects, each of whom weighs the same.
    """
    rows = []
    for values, group in frame.groupby(keys, dropna=False, sort=False):
        row = dict(zip(keys, values, strict=True))
        for name in columns:
            low, high = interval(group[name], binary, group.subject if pooled else None)
            mean = (group.groupby("subject")[name].mean() if pooled else group[name]).mean()
            row |= {name: mean, f"{name}_low": low, f"{name}_high": high}
        rows.append(row)
    return pd.DataFrame(rows).astype(frame[keys].dtypes)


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
