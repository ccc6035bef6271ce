"""Templates that optimise the decoder's decision itself, by gradient steps."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.errors import InputError
from bcirobust.perturbations.facing import Facing
from bcirobust.progress import counted

Loss = Callable[[Tensor, np.random.Generator], Tensor]
"""Of templates, on a random batch of attacked trials."""

FIRST_STEP, MOMENTUM = 0.3, 0.8
FORGETTING_STEP = 8
"""Added at first and halved each time, which is long enough to forget a random start."""
SHARPNESS = 1.5

OPENING, GLANCE, ONWARD_STEP = 0.2, 0.2, 0.15
"""The share of the steps at the first budget; the share of a budget's steps that it always gets;
and the first step's size, from a neighbour's template."""
CONTESTED = 0.05, 0.97


@dataclass(frozen=True)
class Descent:
    steps: int
    seed: int
    template_seconds: float | None
    longest_delay: int = 0
    """In samples. Every step meets another delay, up to this one."""
    penalty: Loss | None = None
    """What else the attacker minds, for templates at their budget."""
    first_step: float = FIRST_STEP

    def loss(self, facing: Facing, spr_db: float) -> Objective:
        return Objective(facing, spr_db, self)

    def against(self, facing: Facing, spr_db: float, start: Tensor | None = None) -> Tensor:
        return facing.scaled(self.minimise(self.loss(facing, spr_db), facing, start), spr_db)

    def along(self, facing: Facing, budgets: Sequence[float]) -> dict[float, Tensor]:
        """From the weakest budget to the strongest, each starting from the template before it.

        A few steps show whether a budget is contested. Only then does it get the rest.
        """
        if len(budgets) == 1:
            return {budgets[0]: self.against(facing, budgets[0])}
        falling, crafted = sorted(budgets, reverse=True), {}
        templates = self._part(OPENING, 0, FIRST_STEP).against(facing, falling[0])
        gaps = [facing.span_db / 2, *-np.diff(falling)]
        for place, budget in enumerate(counted(falling, "budget")):
            share, objective = min(1, gaps[place] / facing.span_db), self.loss(facing, budget)
            glance = self._part(GLANCE * share, 2 * place + 1, ONWARD_STEP)
            templates = glance.minimise(objective, facing, templates)
            if objective.is_contested:
                rest = self._part((1 - GLANCE) * share, 2 * place + 2, ONWARD_STEP)
                templates = rest.minimise(objective, facing, templates)
            crafted[budget] = facing.scaled(templates, budget)
        return crafted

    def _part(self, share: float, number: int, first_step: float) -> Descent:
        """With a share of the steps, and lots of its own."""
        steps, seed = math.ceil(share * self.steps), self.seed + (number << 32)
        return replace(self, steps=steps, seed=seed, first_step=first_step)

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
            annealed = self.first_step * math.cos(math.pi / 2 * step / self.steps) ** 2
            forgetting = FORGETTING_STEP * 0.5**step if start is None else 0
            templates = _unit(templates.detach() - (annealed + forgetting) * velocity)
        return templates


@dataclass(frozen=True)
class Objective:
    """The cross-entropy of the attacker's choice, for templates of any size."""

    facing: Facing
    spr_db: float
    descent: Descent
    wins: list[Tensor] = field(default_factory=list)
    """For each batch so far, the share that the attacker has won beyond chance."""

    def __call__(self, templates: Tensor, rng: np.random.Generator) -> Tensor:
        facing, descent = self.facing, self.descent
        temperature = facing.once("temperature", lambda: _temperature(facing))
        scaled = facing.scaled(templates, self.spr_db)
        penalty = descent.penalty(scaled, rng) if descent.penalty else 0
        scores, wanted = facing.sample(scaled, rng, int(rng.integers(descent.longest_delay + 1)))
        won, chance = (scores.argmax(1) == wanted).float().mean(), 1 / scores.shape[1]
        self.wins.append((won - chance) / (1 - chance))
        return F.cross_entropy(scores / temperature, wanted) + penalty

    @property
    def is_contested(self) -> bool:
        """An attacker who minds a penalty has something to gain even where every trial falls."""
        share, (least, most) = float(torch.stack(self.wins).mean()), CONTESTED
        return least < share < most or self.descent.penalty is not None


@torch.no_grad()
def _temperature(facing: Facing) -> Tensor:
    """Victims score on scales of their own, so it follows the clean scores' deviation."""
    clean, _ = facing.sample(facing.blank(), np.random.default_rng(0))
    return clean.std(dim=1).mean().clamp_min(1e-12) / SHARPNESS


def _unit(templates: Tensor) -> Tensor:
    return F.normalize(templates.flatten(1), eps=1e-30).view_as(templates)
