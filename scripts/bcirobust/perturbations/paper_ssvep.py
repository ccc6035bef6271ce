"""The paper's SSVEP templates (section IV-B), all crafted in one batch.

Their objective is CCA's, whichever victim they later meet.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.perturbations.facing import Crafted
from bcirobust.settings import SsvepSettings
from bcirobust.speller.ssvep.cca import FLOOR, references
from bcirobust.speller.ssvep.speller import SsvepSpeller

STEPS_TO_BUDGET, MOST_STEPS = 60, 400


def craft(speller: SsvepSpeller, budgets: Sequence[float], settings: SsvepSettings) -> Crafted:
    """Equation 13 with α = 0, from zero, in normalised steps that pass each budget in turn."""
    bases = speller.tensor(references(speller.trials, settings.harmonics)).double()
    signals = (speller.filtered - speller.filtered.mean(-1, keepdim=True)).double()
    templates, crafted = speller.blank().double(), {}
    for spr_db in sorted(budgets, reverse=True):
        norm = (speller.signal_energy * 10 ** (-spr_db / 10)) ** 0.5
        for _ in range(MOST_STEPS):
            growing = templates.flatten(1).norm(dim=1) < norm
            if not growing.any():
                break
            moving = templates[growing].requires_grad_()
            (gradient,) = torch.autograd.grad(trace(signals, moving, bases[growing]).sum(), moving)
            step = F.normalize(speller.band_limited(gradient).flatten(1), eps=1e-30)
            templates[growing] += norm / STEPS_TO_BUDGET * step.view_as(moving)
        crafted[spr_db] = speller.scaled(templates.float(), spr_db)
    return crafted


def budget(speller: SsvepSpeller, settings: SsvepSettings) -> float:
    """The paper stops at a fixed SPR, whatever the speller."""
    return settings.spr_db


def trace(signals: Tensor, templates: Tensor, bases: Tensor) -> Tensor:
    """tr S(X + δ, Y) of equation 11 as (templates, trials), for orthonormal references `bases`."""
    cross = torch.einsum("kct,ndt->kncd", templates, signals)
    covariance = signals @ signals.mT + cross + cross.mT + (templates @ templates.mT)[:, None]
    floor = (
        FLOOR * signals.square().sum(-1).mean() * torch.eye(signals.shape[1], device=signals.device)
    )
    products = torch.einsum("nct,kth->knch", signals, bases) + (templates @ bases)[:, None]
    return (products * torch.linalg.solve(covariance + floor, products)).sum((2, 3))
