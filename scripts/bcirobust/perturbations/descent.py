"""Templates that optimise the decoder's decision itself, by gradient steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.errors import InputError
from bcirobust.perturbations.facing import Facing

Loss = Callable[[Tensor, np.random.Generator], Tensor]
"""Of templates, on a random batch of attacked trials."""

FIRST_STEP, MOMENTUM = 0.3, 0.8
FORGETTING_STEP = 8
"""Added at first and halved each time, which is long enough to forget a random start."""
SHARPNESS = 1.5


@dataclass(frozen=True)
class Descent:
    steps: int
    seed: int
    template_seconds: float | None
    longest_delay: int = 0
    """In samples. Every step meets another delay, up to this one."""
    penalty: Loss | None = None
    """What else the attacker minds, for templates at their budget."""

    def loss(self, facing: Facing, spr_db: float) -> Loss:
        """The cross-entropy of the attacker's choice, for templates of any size."""
        temperature = facing.once("temperature", lambda: _temperature(facing))

        def of(templates: Tensor, rng: np.random.Generator) -> Tensor:
            scaled = facing.scaled(templates, spr_db)
            penalty = self.penalty(scaled, rng) if self.penalty else 0
            scores, wanted = facing.sample(scaled, rng, int(rng.integers(self.longest_delay + 1)))
            return F.cross_entropy(scores / temperature, wanted) + penalty

        return of

    def against(self, facing: Facing, spr_db: float, start: Tensor | None = None) -> Tensor:
        return facing.scaled(self.minimise(self.loss(facing, spr_db), facing, start), spr_db)

    def minimise(self, loss: Loss, facing: Facing, start: Tensor | None = None) -> Tensor:
        """Normalised steps with momentum, on the sphere of band-limited templates."""
        rng, velocity = np.random.default_rng(self.seed), facing.blank(self.template_seconds)
        noise = facing.tensor(rng.normal(size=velocity.shape))
        templates = _unit(facing.band_limited(noise if start is None else start))
        for step in range(self.steps):
            (gradient,) = torch.autograd.grad(loss(templates.requires_grad_(), rng), templates)
            if not gradient.isfinite().all():
                raise InputError(
                    "the victim's gradient is not finite, so it cannot be attacked or rated"
                )
            velocity = MOMENTUM * velocity + (1 - MOMENTUM) * _unit(facing.band_limited(gradient))
            annealed = FIRST_STEP * math.cos(math.pi / 2 * step / self.steps) ** 2
            forgetting = FORGETTING_STEP * 0.5**step if start is None else 0
            templates = _unit(templates.detach() - (annealed + forgetting) * velocity)
        return templates


@torch.no_grad()
def _temperature(facing: Facing) -> Tensor:
    """Victims score on scales of their own, so it follows the clean scores' deviation."""
    clean, _ = facing.sample(facing.blank(), np.random.default_rng(0))
    return clean.std(dim=1).mean().clamp_min(1e-12) / SHARPNESS


def _unit(templates: Tensor) -> Tensor:
    return F.normalize(templates.flatten(1), eps=1e-30).view_as(templates)
