"""Templates that optimise the speller's decision itself, by gradient steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.errors import InputError
from bcirobust.speller.speller import Speller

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

    def loss(self, speller: Speller[Any], spr_db: float) -> Loss:
        """The cross-entropy of the attacker's character, for templates of any size."""
        temperature = speller.once("temperature", lambda: _temperature(speller))

        def of(templates: Tensor, rng: np.random.Generator) -> Tensor:
            scaled = speller.scaled(templates, spr_db)
            penalty = self.penalty(scaled, rng) if self.penalty else 0
            scores, wanted = speller.sample(scaled, rng, int(rng.integers(self.longest_delay + 1)))
            return F.cross_entropy(scores / temperature, wanted) + penalty

        return of

    def against(self, speller: Speller[Any], spr_db: float, start: Tensor | None = None) -> Tensor:
        return speller.scaled(self.minimise(self.loss(speller, spr_db), speller, start), spr_db)

    def minimise(self, loss: Loss, speller: Speller[Any], start: Tensor | None = None) -> Tensor:
        """Normalised steps with momentum, on the sphere of the speller's band-limited templates."""
        rng, velocity = np.random.default_rng(self.seed), speller.blank(self.template_seconds)
        noise = speller.tensor(rng.normal(size=velocity.shape))
        templates = _unit(speller.band_limited(noise if start is None else start))
        for step in range(self.steps):
            (gradient,) = torch.autograd.grad(loss(templates.requires_grad_(), rng), templates)
            if not gradient.isfinite().all():
                raise InputError(
                    "the victim's gradient is not finite, so it cannot be attacked or rated"
                )
            velocity = MOMENTUM * velocity + (1 - MOMENTUM) * _unit(speller.band_limited(gradient))
            annealed = FIRST_STEP * math.cos(math.pi / 2 * step / self.steps) ** 2
            forgetting = FORGETTING_STEP * 0.5**step if start is None else 0
            templates = _unit(templates.detach() - (annealed + forgetting) * velocity)
        return templates


@torch.no_grad()
def _temperature(speller: Speller[Any]) -> Tensor:
    """Victims score on scales of their own, so it follows the clean scores' deviation."""
    clean, _ = speller.sample(speller.blank(), np.random.default_rng(0))
    return clean.std(dim=1).mean().clamp_min(1e-12) / SHARPNESS


def _unit(templates: Tensor) -> Tensor:
    return F.normalize(templates.flatten(1), eps=1e-30).view_as(templates)
