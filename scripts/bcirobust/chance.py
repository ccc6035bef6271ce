"""What guessing scores."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc

ALPHA = 0.05


def commonest_share(labels: ArrayLike) -> float:
    """The accuracy of always naming the commonest class, which no other guess beats."""
    counts = np.unique(labels, return_counts=True)[1]
    return float(counts.max() / counts.sum())


def at_chance(
    score: ArrayLike, n_trials: ArrayLike, chance: ArrayLike, level: float = ALPHA
) -> np.ndarray:
    """Whether guessing could well have scored as much (one-sided binomial test)."""
    n_right = np.rint(np.asarray(score) * np.asarray(n_trials))
    return bdtrc(n_right - 1, np.asarray(n_trials, int), chance) > level
