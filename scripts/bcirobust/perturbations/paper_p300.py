"""The paper's P300 template (section IV-A)."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.perturbations.facing import Crafted
from bcirobust.settings import P300Settings
from bcirobust.speller.p300.speller import P300Speller, paper_shape
from bcirobust.speller.scores import signal_to_perturbation


def craft(speller: P300Speller, budgets: Sequence[float], settings: P300Settings) -> Crafted:
    template = unit_template(speller)
    return {budget: speller.scaled(template, budget) for budget in budgets}


def budget(speller: P300Speller, settings: P300Settings) -> float:
    """The trial SPR that equation 7 gives."""
    added = float(speller.energy(settings.epsilon * unit_template(speller)))
    return float(signal_to_perturbation(speller.signal_energy, added))


def unit_template(speller: P300Speller) -> Tensor:
    gradient = speller.once("direction", lambda: direction(speller))
    return speller.tensor(paper_shape(gradient.cpu().numpy(), speller.trials))


def direction(speller: P300Speller) -> Tensor:
    """Equation 6, with the sign that points towards "target".

    Normalised, the negative gradient of the cross-entropy is the gradient of the logit, which
    does not underflow where the victim is sure. Without gradients, their estimated mean stands in.
    """
    if speller.victim.mean_slope is not None:
        return speller.victim.mean_slope
    trials, total = speller.trials, speller.blank()[0]
    for trial, is_target in enumerate(trials.is_target):
        epochs = speller.tensor(trials.epochs(trial)[~is_target]).requires_grad_()
        (gradients,) = torch.autograd.grad(speller.victim(epochs).sum(), epochs)
        total += F.normalize(gradients.flatten(1)).sum(0).view_as(total)
    return total
