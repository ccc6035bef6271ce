"""A P300 victim's logit as a linear function of the epoch, found by asking and then checked."""

import math
from typing import Any

import torch

from bcirobust.errors import InputError
from bcirobust.speller.trials import P300Trials
from bcirobust.speller.victim import Victim

BATCH, PROBE = 256, 4.0
"""A probe is one sample of so many deviations."""
WIDEST_LOGIT, SATURATED = 20, 10
"""Beyond the second, a vote is all but 0 or 1, and a logit from probabilities loses its digits."""
TOLERANCE = 1e-3
"""Of the logits' deviation. Rounding in single precision stays far below."""
LEAST_SLACK, SLACK_FACTOR = 1e-4, 4


@torch.no_grad()
def linear_form(victim: Victim, trials: P300Trials) -> dict[str, Any]:
    """The `weights` (channels, samples), and the `slack`: how far a logit may be off their line.

    The check takes training epochs, the same with noise, and the same pushed along the weights.
    """
    shape = len(trials.channels), trials.epoch_samples
    places, origin = torch.arange(math.prod(shape)), victim(torch.zeros(1, *shape))
    answers = [
        victim(PROBE * (batch[:, None] == places).view(-1, *shape)) for batch in places.split(BATCH)
    ]
    weights = ((torch.cat(answers) - origin) / PROBE).view(shape)
    epochs = torch.as_tensor(next(trials.sound_epochs())[:BATCH])
    noise = torch.randn(epochs.shape, generator=torch.Generator().manual_seed(0))
    logits = torch.linspace(-WIDEST_LOGIT, WIDEST_LOGIT, len(epochs))[:, None, None]
    pushed = epochs + logits * weights / weights.square().sum().clamp_min(1e-30)
    tried = torch.cat([epochs, epochs + noise / 4, pushed])
    foreseen = origin + (tried.double() * weights).sum((1, 2))
    foreseen = foreseen.clamp(-SATURATED, SATURATED)
    error = float((victim(tried).clamp(-SATURATED, SATURATED) - foreseen).abs().max())
    if not error <= TOLERANCE * float(foreseen.std()):
        raise InputError(
            f"its scores are up to {error:.2g} off a linear function of the epoch; remove `linear`"
        )
    return {"weights": weights, "slack": max(LEAST_SLACK, SLACK_FACTOR * error)}
