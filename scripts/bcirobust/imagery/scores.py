"""The thesis's measures."""

from typing import Any

import numpy as np

from bcirobust.arrays import FloatArray, TextArray


def class_scores(labels: TextArray, predicted: TextArray, n_classes: int) -> dict[str, float]:
    """Accuracy; macro precision and recall (3.2, 3.3); their harmonic mean (3.4); and collapse.

    Collapse is one minus the predictions' entropy over its maximum: 0 where they are spread evenly
    over the classes, 1 where they all fall on one.
    """
    names = np.union1d(labels, predicted)[:, None]
    truth, guess = labels == names, predicted == names
    hits = (truth & guess).sum(axis=1)
    precision, recall = (float(np.mean(hits / side.sum(axis=1).clip(1))) for side in (guess, truth))
    shares = guess.mean(axis=1)[guess.any(axis=1)]
    return {
        "accuracy": float(hits.sum() / len(labels)),
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall) if hits.any() else 0.0,
        "collapse": float(1 + shares @ np.log(shares) / np.log(n_classes)),
    }


def normalised_to_two(score: Any, chance: Any) -> Any:
    """Equation 4.1: the score on a scale where chance is one half."""
    return 0.5 / (1 - chance) * (score - chance) + 0.5


def drop(within: FloatArray, across: FloatArray, chance: FloatArray) -> FloatArray:
    """Equation 4.2: the share of the margin above chance that is lost; NaN where there was none."""
    return (within - across) / np.where(within > chance, within - chance, np.nan)
