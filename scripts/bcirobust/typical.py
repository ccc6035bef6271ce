"""What is usual among trials, so that one artefact moves nothing, even among two."""

import numpy as np
from numpy.typing import ArrayLike

from bcirobust.arrays import BoolArray

ARTEFACT = 4
"""So many times the usual power, which is twice the usual amplitude."""


def is_usual(power: ArrayLike) -> BoolArray:
    """For (trials, ...) powers, which are free of a large artefact."""
    values = np.asarray(power, float)
    return values <= ARTEFACT * np.quantile(values, 0.5, axis=0, method="lower")


def typical(power: ArrayLike) -> float:
    """The median of the trials' usual powers."""
    return float(np.median(np.asarray(power, float)[is_usual(power)]))
