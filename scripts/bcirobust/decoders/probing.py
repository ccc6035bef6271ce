"""What an attacker gets from a classifier, found by trying: it may hide or round its gradients."""

from collections.abc import Callable

import torch
from torch import Tensor

from bcirobust.access import FLAT_SCORES, GRADIENTS, LABELS, NOISY_SCORES, SCORES
from bcirobust.decoders.classifier import Classifier
from bcirobust.decoders.estimator import Estimator
from bcirobust.errors import DecoderError

N_NUDGED, NUDGE = 64, 1e-3
"""So many signals are changed by this share of their size."""


def access_to(classifier: Classifier, scores: Callable[[Tensor], Tensor], signals: Tensor) -> str:
    """`scores` asks the classifier about `signals`, which are of about unit variance."""
    if isinstance(classifier, Estimator) and classifier.method == "predict":
        return LABELS
    signals = signals[:N_NUDGED]
    noise = torch.randn(signals.shape, generator=torch.Generator().manual_seed(0))
    nudges = NUDGE * noise.to(signals.device)
    with torch.no_grad():
        first, again = _contrast(scores(signals)), _contrast(scores(signals))
        change = _contrast(scores(signals + nudges)) - _contrast(scores(signals - nudges))
    if (first - again).norm() > 1e-4 * (first - first.mean()).norm():
        return NOISY_SCORES
    if (change == 0).float().mean() > 0.5:
        return FLAT_SCORES
    if isinstance(classifier, Estimator):
        return SCORES
    try:
        moving = signals.clone().requires_grad_()
        (gradients,) = torch.autograd.grad(_contrast(scores(moving)).sum(), moving)
    except RuntimeError, DecoderError:  # its graph is cut, or it leaves torch on the way
        return SCORES
    foreseen = 2 * (gradients * nudges).sum((1, 2))
    return GRADIENTS if (foreseen - change).norm() < 0.3 * change.norm() else SCORES


def _contrast(scores: Tensor) -> Tensor:
    """One number for each signal that depends on all of its scores."""
    if scores.ndim == 1:
        return scores
    return scores @ torch.linspace(-1, 1, scores.shape[1], device=scores.device)
