"""The SSVEP speller: a template is added to the trial's window, ahead of the band-pass filter."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.perturbations.facing import Outcome
from bcirobust.speller.scores import signal_to_perturbation
from bcirobust.speller.speller import Speller
from bcirobust.speller.trials import SsvepTrials
from bcirobust.speller.victim import on_sums
from bcirobust.typical import typical

SAMPLED_PAIRS = 320
"""Of a window and an attacker character, in one step of crafting."""


class SsvepSpeller(Speller[SsvepTrials]):
    span_db = 6  # with a template for each character, each is slower to settle

    @cached_property
    def filter(self) -> Tensor:
        return self.tensor(self.trials.passband)

    @cached_property
    def filtered(self) -> Tensor:
        return self.tensor(self.trials.windows) @ self.filter

    @cached_property
    def encoded(self) -> Tensor:
        return self.victim.encode(self.filtered)

    @cached_property
    def signal_energy(self) -> float:
        return typical(self.filtered.square().sum((1, 2)).cpu().numpy())

    def energy(self, templates: Tensor) -> Tensor:
        return templates.square().sum((1, 2))

    def blank(self, seconds: float | None = None) -> Tensor:
        return self.filtered.new_zeros(len(self.trials.characters), *self.filtered.shape[1:])

    def _encode(self, perturbations: Tensor, delay: int = 0) -> Tensor:
        return self.victim.encode(self._passed(perturbations, delay))

    def _passed(self, perturbations: Tensor, delay: int) -> Tensor:
        """As they reach the victim."""
        return _delayed(perturbations, delay) @ self.filter

    def _pairs(
        self, ask: Callable[[Tensor, Tensor], Tensor], windows: Tensor, templates: Tensor
    ) -> Tensor:
        """(windows, templates, ...): the victim's answers to every sum of two encoded signals."""
        batches = windows.split(max(1, self.batch_size // len(templates)))
        return torch.cat([ask(batch, templates) for batch in batches])

    @torch.no_grad()
    def scores(self, templates: Tensor, delay: int = 0) -> Tensor:
        """(trials, attacker characters, characters)."""
        return self._pairs(self.victim.decide_sums, self.encoded, self._encode(templates, delay))

    def _outcome(self, chosen: Tensor, added: Tensor | None = None, delay: int = 0) -> Outcome:
        """`added` is the perturbations' energy, as (trials or 1, variants)."""
        typed = chosen.cpu().numpy()
        if added is None:
            return Outcome(typed, self.trials.seconds)
        trial_spr, period_spr = (
            signal_to_perturbation(part.square().sum((1, 2))[:, None].cpu(), added.cpu().numpy())
            for part in (self.filtered, self.filtered[..., delay:])
        )
        return Outcome(
            typed, self.trials.seconds, None, np.asarray(trial_spr), np.asarray(period_spr)
        )

    @torch.no_grad()
    def clean(self) -> list[Outcome]:
        return [self._outcome(self.victim.choose(self.encoded)[:, None])]

    def typed(self) -> IntArray:
        return self.clean()[0].typed[:, 0]

    @torch.no_grad()
    def attacked(self, templates: Tensor, delay: int = 0) -> list[Outcome]:
        added = self.energy(_delayed(templates, delay))[None]
        choose = partial(on_sums, self.victim.choose)
        chosen = self._pairs(choose, self.encoded, self._encode(templates, delay))
        return [self._outcome(chosen, added, delay)]

    @torch.no_grad()
    def noise_controls(
        self, crafting: Speller[SsvepTrials], spr_db: float, n_runs: int, rng: np.random.Generator
    ) -> Iterator[tuple[str, list[Outcome]]]:
        """In-band noise, and a sinusoid at one of the speller's frequencies; new in each trial."""
        trials, shape = self.trials, self.filtered.shape

        def gaussian() -> Tensor:
            return self.band_limited(self.tensor(rng.normal(size=shape)))

        def periodic() -> Tensor:
            hertz = rng.choice(trials.frequencies, len(trials))
            return self.sinusoids(hertz, rng.uniform(-np.pi / 2, np.pi / 2, len(trials)))

        for name, draw in (("gaussian", gaussian), ("periodic", periodic)):
            runs = []
            for _ in range(n_runs):
                noise = crafting.scaled(draw(), spr_db)
                chosen = self.victim.choose(self.encoded + self._encode(noise))
                runs.append(self._outcome(chosen[:, None], self.energy(noise)[:, None]))
            yield name, [Outcome.join(runs)]

    def sinusoids(self, hertz: FloatArray, phases: FloatArray) -> Tensor:
        """(sinusoids, channels, samples), the same in all channels."""
        time = np.arange(self.trials.window_samples) / self.trials.rate
        waves = np.sin(2 * np.pi * np.outer(hertz, time) + phases[:, None])
        return self.tensor(waves)[:, None].repeat(1, len(self.trials.channels), 1)

    def sample(
        self, templates: Tensor, rng: np.random.Generator, delay: int = 0
    ) -> tuple[Tensor, Tensor]:
        windows = self._encode(self._drawn_windows(max(4, SAMPLED_PAIRS // len(templates)), rng))
        scores = self._attacked_scores(windows, templates, rng, delay)
        attackers = torch.arange(len(templates), device=self.device).repeat(len(windows))
        return scores.flatten(0, 1), attackers

    def _attacked_scores(
        self, windows: Tensor, templates: Tensor, rng: np.random.Generator, delay: int
    ) -> Tensor:
        return self.victim.decide_sums(windows, self._encode(templates, delay))

    def _drawn_windows(self, n_windows: int, rng: np.random.Generator) -> Tensor:
        """A block holds few trials, so some are drawn from later in the flicker, or inverted.

        That keeps a template from fitting the very noise of the calibration windows.
        """
        trials = self.trials
        views = np.lib.stride_tricks.sliding_window_view(trials.signals, trials.window_samples, 2)
        moved = rng.random(n_windows) < 0.75
        windows = views[
            rng.integers(len(trials), size=n_windows),
            :,
            moved * rng.integers(views.shape[2], size=n_windows),
        ]
        signs = np.where(moved, rng.choice([-1, 1], n_windows), 1)[:, None, None]
        return self.tensor(signs * windows)


def _delayed(templates: Tensor, delay: int) -> Tensor:
    """Whatever passes the end of the trial is lost."""
    return F.pad(templates, (delay, 0))[..., : templates.shape[-1]] if delay else templates
