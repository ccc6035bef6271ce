"""Templates that optimise the speller's decision itself, for any victim of either paradigm."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.errors import InputError
from bcirobust.speller.speller import Speller

Loss = Callable[[Tensor, np.random.Generator], Tensor]

FIRST_STEP, MOMENTUM = 0.3, 0.8
SHARPNESS = 1.5


def craft(
    speller: Speller[Any],
    spr_db: float,
    *,
    steps: int = 100,
    seed: int = 0,
    template_seconds: float | None = None,
    delays_ms: Sequence[float] = (),
) -> Tensor:
    """With `delays_ms`, every step meets another delay, up to the longest of them."""
    loss = decision_loss(speller, spr_db, speller.samples(max(delays_ms, default=0)))
    return descend(speller, loss, speller.blank(template_seconds), spr_db, steps, seed)


def decision_loss(speller: Speller[Any], spr_db: float, longest_delay: int = 0) -> Loss:
    """The cross-entropy of the attacker's character, for templates of any size.

    Victims score on scales of their own, so the temperature is the clean scores' deviation.
    """
    with torch.no_grad():
        clean, _ = speller.sample(speller.blank(), np.random.default_rng(0))
    temperature = clean.std(dim=1).mean().clamp_min(1e-12) / SHARPNESS

    def loss(templates: Tensor, rng: np.random.Generator) -> Tensor:
        delay = int(rng.integers(longest_delay + 1))
        scores, wanted = speller.sample(speller.scaled(templates, spr_db), rng, delay)
        return F.cross_entropy(scores / temperature, wanted)

    return loss


def descend(
    speller: Speller[Any], loss: Loss, blank: Tensor, spr_db: float, steps: int, seed: int
) -> Tensor:
    """Normalised gradient steps with momentum, on the sphere of band-limited templates."""
    rng = np.random.default_rng(seed)
    templates = _unit(speller.band_limited(speller.tensor(rng.normal(size=blank.shape))))
    velocity = blank
    for step in range(steps):
        (gradient,) = torch.autograd.grad(loss(templates.requires_grad_(), rng), templates)
        if not gradient.isfinite().all():
            raise InputError(
                "the victim's gradient is not finite, so it cannot be attacked or rated"
            )
        velocity = MOMENTUM * velocity + (1 - MOMENTUM) * _unit(speller.band_limited(gradient))
        # The first steps are long enough to forget the random start.
        length = FIRST_STEP * math.cos(math.pi / 2 * step / steps) ** 2 + 8 * 0.5**step
        templates = _unit(templates.detach() - length * velocity)
    return speller.scaled(templates, spr_db)


def _unit(templates: Tensor) -> Tensor:
    return F.normalize(templates.flatten(1), eps=1e-30).view_as(templates)
