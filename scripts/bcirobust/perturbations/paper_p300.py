"""The paper's P300 template (section IV-A)."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.speller.p300.speller import P300Speller, paper_shape
from bcirobust.speller.scores import signal_to_perturbation


def craft(speller: P300Speller, spr_db: float) -> Tensor:
    return speller.scaled(unit_template(speller), spr_db)


def budget(speller: P300Speller, epsilon: float) -> float:
    """The trial SPR that equation 7 gives."""
    added = float(speller.energy(epsilon * unit_template(speller)))
    return float(signal_to_perturbation(speller.signal_energy, added))


@lru_cache(maxsize=1)
def unit_template(speller: P300Speller) -> Tensor:
    return speller.tensor(paper_shape(direction(speller).cpu().numpy(), speller.trials))


def direction(speller: P300Speller) -> Tensor:
    """Equation 6, with the sign that points towards "target".

    Normalised, the negative gradient of the cross-entropy is the gradient of the logit, which
    does not underflow where the victim is sure.
    """
    trials, total = speller.trials, speller.blank()[0]
    for trial, is_target in enumerate(trials.is_target):
        epochs = speller.tensor(trials.epochs(trial)[~is_target]).requires_grad_()
        (gradients,) = torch.autograd.grad(speller.victim(epochs).sum(), epochs)
        total += F.normalize(gradients.flatten(1)).sum(0).view_as(total)
    return total
