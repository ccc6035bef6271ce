"""What gives gradients in place of a speller's victim that only answers queries."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bcirobust.errors import InputError
from bcirobust.perturbations.facing import Facing
from bcirobust.perturbations.probes import probed_scores
from bcirobust.registry import STARTERS, VICTIMS
from bcirobust.speller.p300.lda import Lda
from bcirobust.speller.p300.speller import P300Speller
from bcirobust.speller.speller import Speller
from bcirobust.speller.ssvep.cca import references
from bcirobust.speller.ssvep.speller import SsvepSpeller

HARMONICS = 5


def starters(speller: Speller[Any]) -> list[Facing]:
    """Our own victims, on the same trials."""
    found: list[Facing] = []
    paradigm = speller.trials.paradigm
    for name in STARTERS[paradigm]:
        with suppress(InputError):  # not each of them can learn from these trials
            victim = VICTIMS[paradigm][name].load().fitted(speller.trials)
            found.append(speller.with_victim(victim))
    return found


class Linearised(P300Speller):
    """The victim's own answers to the clean epochs, which a template moves along the mean slope."""

    @staticmethod
    @torch.no_grad()
    def of(speller: Any) -> Linearised:
        victim = speller.victim
        linear = Linearised(
            Lda(victim.mean_slope, bias=0.0, softening=victim.softening),
            speller.trials,
            speller.device,
        )
        linear.encoded = torch.stack([victim.decide(epochs) for epochs in speller.encoded])
        return linear


class Probed(SsvepSpeller):
    """Its gradients come from probes at the harmonics of the attacker's frequency."""

    @staticmethod
    def of(speller: Any) -> Probed:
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

        def answers(added: Tensor) -> Tensor:
            encoded = self.victim.encode(added.flatten(0, 1)).unflatten(0, added.shape[:2])
            batches = (windows[:, None] + encoded).flatten(0, 1).split(self.batch_size)
            return torch.cat(list(map(self.victim.decide, batches))).unflatten(0, added.shape[:2])

        probes = self.tensor(rng.normal(size=shape)) @ self._passed(self._waves, delay)
        return probed_scores(answers, self._passed(templates, delay), probes, self.access)
