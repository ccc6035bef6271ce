"""A slope from answers alone."""

from collections.abc import Callable

import torch
from torch import Tensor

from bcirobust.access import WEAK

SMOOTH_PROBE, FLAT_PROBE = 0.2, 1.0
"""A probe's norm over the template's."""


def probed_scores(
    answers: Callable[[Tensor], Tensor], templates: Tensor, probes: Tensor, access: str
) -> Tensor:
    """Each template is tried with a random probe added, and subtracted. The two answers give its
    scores, and their slope along that probe, which is the gradient on average.

    `probes` are (trials, templates, channels, samples), and `answers` takes that shape.
    """
    still, share = templates.detach(), FLAT_PROBE if access in WEAK else SMOOTH_PROBE
    size = (share * still.norm() * len(probes) ** 0.5 / probes.norm()).clamp_min(1e-12)
    with torch.no_grad():
        above, below = answers(still + size * probes), answers(still - size * probes)
    moved_along = (probes * (templates - still)).sum((2, 3))  # zero, but for its gradient
    return (above + below) / 2 + (above - below) / (2 * size) * moved_along[..., None]
