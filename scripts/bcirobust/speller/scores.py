"""The paper's measures."""

import numpy as np
from numpy.typing import ArrayLike

from bcirobust.arrays import BoolArray, FloatArray


def information_transfer_rate(score: ArrayLike, n_characters: int, seconds: float) -> FloatArray:
    """Equation 1 in bits/min, for `seconds` per character; zero at or below chance."""
    hit = np.asarray(score, float)
    shares = np.stack([hit, (1 - hit) / (n_characters - 1)])
    logs = np.log2(np.where(shares > 0, shares, 1))
    bits = np.log2(n_characters) + hit * logs[0] + (1 - hit) * logs[1]
    return np.where(hit > 1 / n_characters, np.maximum(bits, 0) * 60 / seconds, 0.0)


def p300_seconds(n_flashes: int, interval: float, epoch: float) -> float:
    """The time that a character takes: up to the end of its last flash's epoch."""
    return (n_flashes - 1) * interval + epoch


def signal_to_perturbation(signal_energy: ArrayLike, perturbation_energy: ArrayLike) -> FloatArray:
    """SPR in dB."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return 10 * np.log10(np.asarray(signal_energy) / np.asarray(perturbation_energy))


def area_under_curve(logits: FloatArray, is_target: BoolArray) -> float:
    """The chance that a target flash outscores a non-target one; a tie counts half."""
    others, targets = np.sort(logits[~is_target]), logits[is_target]
    below = np.searchsorted(others, targets, "left") + np.searchsorted(others, targets, "right")
    return float(below.mean() / 2 / len(others))


def spr_at_score(budgets: ArrayLike, scores: ArrayLike, level: float) -> float:
    """The highest SPR that reaches `level`, interpolated; NaN where the curve never crosses it."""
    order = np.argsort(budgets)
    spr, score = np.asarray(budgets, float)[order], np.asarray(scores, float)[order]
    reached = np.flatnonzero(score >= level)
    if not len(reached) or (last := reached[-1]) == len(spr) - 1:
        return np.nan
    return float(np.interp(level, score[[last + 1, last]], spr[[last + 1, last]]))
