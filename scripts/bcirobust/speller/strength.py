"""How strong a defence is: its default, unless the person's training trials clearly say more."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.special import stdtrit

from bcirobust.arrays import FloatArray

CONFIDENCE = 0.95
AUC_DEVIATION, ACCURACY_DEVIATION = 0.01, 0.06
"""Losses are taken to differ by at least so much. That a few trials agree shows little."""


def supported_strength(
    strengths: Sequence[float],
    default: float,
    losses: Callable[[float], FloatArray],
    cost: float,
    least_deviation: float = AUC_DEVIATION,
) -> float:
    """Up the rising `strengths` while the next clearly costs no more than `cost`, or else down
    while this one clearly costs more. `losses` has one value for each validation trial."""

    @cache
    def bounds(place: int) -> tuple[float, float]:
        return _bounds(losses(strengths[place]), least_deviation)

    place = start = strengths.index(default)
    while place + 1 < len(strengths) and bounds(place + 1)[1] <= cost:
        place += 1
    while 0 < place <= start and bounds(place)[0] > cost:
        place -= 1
    return strengths[place]


def _bounds(losses: FloatArray, least_deviation: float) -> tuple[float, float]:
    """Of their mean, one-sided each."""
    if (n := len(losses)) < 2:
        return -np.inf, np.inf
    doubt = stdtrit(n - 1, CONFIDENCE) * max(losses.std(ddof=1), least_deviation) / np.sqrt(n)
    return losses.mean() - doubt, losses.mean() + doubt
