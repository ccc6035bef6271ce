"""Spellers that give gradients in place of one whose victim only answers queries."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bcirobust.access import GRADIENTS, WEAK
from bcirobust.speller.p300.lda import Lda
from bcirobust.speller.p300.speller import P300Speller
from bcirobust.speller.speller import Speller
from bcirobust.speller.ssvep.cca import references
from bcirobust.speller.ssvep.speller import SsvepSpeller

HARMONICS = 5
SMOOTH_PROBE, FLAT_PROBE = 0.2, 1.0
"""A probe's norm over the template's."""


def stand_in(speller: Speller[Any]) -> Speller[Any]:
    if speller.victim.access == GRADIENTS:
        return speller
    make = Linearised.of if isinstance(speller, P300Speller) else Probed.of
    return speller.once("stand-in", lambda: make(speller))


class Linearised(P300Speller):
    """The victim's own answers to the clean epochs, which a template moves along the mean slope."""

    @staticmethod
    @torch.no_grad()
    def of(speller: Any) -> "Linearised":
        victim = speller.victim
        linear = Linearised(
            Lda(victim.mean_slope, bias=0.0, softening=victim.softening),
            speller.trials,
            speller.device,
        )
        linear.encoded = torch.stack([victim.decide(epochs) for epochs in speller.encoded])
        return linear


class Probed(SsvepSpeller):
    """Each template is tried with a random probe added, and subtracted. The two answers give its
    scores, and their slope along that probe, which is the gradient on average."""

    @staticmethod
    def of(speller: Any) -> "Probed":
        return Probed(speller.victim, speller.trials, speller.device)

    @cached_property
    def _waves(self) -> Tensor:
        """(characters, waves, samples): probes are made of a character's harmonics in the band."""
        hertz = np.outer(self.trials.frequencies, np.arange(1, HARMONICS + 1).repeat(2))
        is_passed = (hertz <= self.trials.band[1])[..., None]
        return self.tensor(references(self.trials, HARMONICS).mT * is_passed)

    def _attacked_scores(
        self, windows: Tensor, templates: Tensor, rng: np.random.Generator, delay: int
    ) -> Tensor:
        shape = len(windows), *templates.shape[:2], self._waves.shape[1]
        probes, still = self.tensor(rng.normal(size=shape)) @ self._waves, templates.detach()
        share = FLAT_PROBE if self.victim.access in WEAK else SMOOTH_PROBE
        size = (share * still.norm() * len(windows) ** 0.5 / probes.norm()).clamp_min(1e-12)

        @torch.no_grad()
        def answers(added: Tensor) -> Tensor:
            encoded = self._encode(added.flatten(0, 1), delay).unflatten(0, added.shape[:2])
            batches = (windows[:, None] + encoded).flatten(0, 1).split(self.batch_size)
            return torch.cat(list(map(self.victim.decide, batches))).unflatten(0, added.shape[:2])

        above, below = answers(still + size * probes), answers(still - size * probes)
        moved_along = (probes * (templates - still)).sum((2, 3))  # zero, but for its gradient
        return (above + below) / 2 + (above - below) / (2 * size) * moved_along[..., None]
