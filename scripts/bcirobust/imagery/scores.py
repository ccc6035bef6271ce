"""The thesis's measures."""

from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from bcirobust.arrays import FloatArray, TextArray


def class_scores(labels: TextArray, predicted: TextArray, n_classes: int) -> dict[str, float]:
    """Accuracy; macro precision, recall (3.2, 3.3) and F1; the thesis's F1 (3.4); and collapse.

    The thesis's F1 is the harmonic mean of the macro precision and recall.

    Collapse is one minus the predictions' entropy over its maximum: 0 where they are spread evenly
    over the classes, 1 where they all fall on one.
    """
    macro = precision_recall_fscore_support(labels, predicted, average="macro", zero_division=0)
    precision, recall, f1 = map(float, macro[:3])
    shares = np.unique(predicted, return_counts=True)[1] / len(predicted)
    return {
        "accuracy": float(np.mean(labels == predicted)),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "thesis_f1": 2 * precision * recall / (precision + recall) if precision else 0.0,
        "collapse": float(1 + shares @ np.log(shares) / np.log(n_classes)),
    }


def normalised_to_two(score: Any, chance: Any) -> Any:
    """Equation 4.1: the score on a scale where chance is one half."""
    return 0.5 / (1 - chance) * (score - chance) + 0.5


def drop(within: FloatArray, across: FloatArray, chance: FloatArray) -> FloatArray:
    """Equation 4.2: the share of the margin above chance that is lost; NaN where there was none."""
    return (within - across) / np.where(within > chance, within - chance, np.nan)
