"""The P300 speller: flash logits, votes, and templates placed in the continuous trial."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bcirobust.arrays import BoolArray, FloatArray, IntArray
from bcirobust.filters import band_pass
from bcirobust.perturbations.facing import Outcome
from bcirobust.speller.p300 import placement
from bcirobust.speller.scores import area_under_curve, p300_seconds, signal_to_perturbation
from bcirobust.speller.speller import Speller
from bcirobust.speller.trials import P300Trials
from bcirobust.speller.victim import Victim, validation_splits
from bcirobust.typical import typical

SAMPLED_TRIALS, SAMPLED_ROUNDS = 8, 4


class P300Speller(Speller[P300Trials]):
    @cached_property
    def encoded(self) -> Tensor:
        """(trials, flashes, ...): every epoch through the victim's linear part."""
        epochs = map(self.trials.epochs, range(len(self.trials)))
        return torch.stack([self.victim.encode(self.tensor(batch)) for batch in epochs])

    @cached_property
    def _cumulative_power(self) -> FloatArray:
        power = np.einsum("nct,nct->nt", self.trials.signals, self.trials.signals)
        return np.pad(power.cumsum(axis=1, dtype=float), ((0, 0), (1, 0)))

    @property
    def signal_energy(self) -> float:
        return typical(self._cumulative_power[:, -1])

    @property
    def coverable_delay(self) -> int:
        """A whole flash interval late, a template attacks the next flash's keys."""
        return round(self.trials.interval / 2)

    @cached_property
    def everyone(self) -> IntArray:
        """(trials, characters): every attacker character on every trial."""
        return np.tile(np.arange(len(self.trials.characters)), (len(self.trials), 1))

    @cached_property
    def pair_counts(self) -> FloatArray:
        """How many ordered pairs of templates, in the mean trial, start so many samples apart."""
        onsets = placement.attacked_onsets(self.trials, self.everyone)
        is_placed = onsets < placement.NEVER
        lags = [
            (onsets[..., k:] - onsets[..., :-k])[is_placed[..., k:]]
            for k in range(1, onsets.shape[2])
        ]
        counts = 2 * np.bincount(np.concatenate([np.zeros(0, int), *lags]), minlength=1)
        counts[0] += is_placed.sum()
        return counts / self.everyone.size

    def energy(self, templates: Tensor) -> Tensor:
        length = templates.shape[-1]
        power = torch.view_as_real(torch.fft.rfft(templates, 2 * length)).square().sum((1, 3))
        counts = self.tensor(self.pair_counts[:length])
        return torch.fft.irfft(power)[:, : len(counts)] @ counts

    def blank(self, seconds: float | None = None) -> Tensor:
        length = self.samples(1000 * seconds) if seconds else self.trials.epoch_samples
        return torch.zeros(1, len(self.trials.channels), length, device=self.device)

    def _logits(
        self, template: Tensor, trial: IntArray, flash: IntArray, attackers: IntArray, delay: int
    ) -> Tensor:
        """Logits (epochs, variants) of epochs under attacker characters of that shape.

        Variants that put the same templates into an epoch share one evaluation.
        """
        offsets, codes, lands = placement.overlaps(
            self.trials, trial, flash, template.shape[1], delay
        )
        by_variant = self.trials.lit[codes[:, None], attackers[..., None]] & lands[:, None]
        epoch, placed, version = placement.distinct_versions(by_variant)
        starts, counts = placement.mixture(offsets[epoch], placed)
        # One more shift, of zeros, keeps the victim from meeting an empty batch.
        starts, counts = np.r_[starts, self.trials.epoch_samples], np.pad(counts, ((0, 0), (0, 1)))
        shifts = self.victim.encode(placement.shifted(template, starts, self.trials.epoch_samples))
        clean = self.encoded.reshape(self.trials.onsets.size, -1)
        row_of_epoch = np.ravel_multi_index((trial, flash), self.trials.onsets.shape)
        rows = torch.as_tensor(row_of_epoch[epoch], device=self.device)
        logits = []
        for batch, weights in zip(
            rows.split(self.batch_size), self.tensor(counts).split(self.batch_size), strict=True
        ):
            mixed = clean.index_select(0, batch).addmm_(weights, shifts.reshape(len(shifts), -1))
            logits.append(self.victim.decide(mixed.view(-1, *shifts.shape[1:])))
        return torch.cat(logits)[version]

    @torch.no_grad()
    def flash_logits(self, template: Tensor, attackers: IntArray, delay: int = 0) -> Tensor:
        """(trials, variants, flashes), for attacker characters (trials, variants)."""
        flash = np.arange(self.trials.onsets.shape[1])
        by_trial = [
            self._logits(
                template, np.full_like(flash, trial), flash, np.tile(own, (len(flash), 1)), delay
            )
            for trial, own in enumerate(attackers)
        ]
        return torch.stack(by_trial).mT

    def votes(self, logits: Tensor, codes: IntArray) -> Tensor:
        """Scores (..., characters): the mean target probability of the flashes that light each key.

        `logits` and `codes` are (..., flashes), in whole rounds.
        """
        lit, n_rounds = self.trials.lit, logits.shape[-1] // self.trials.n_codes
        order = torch.as_tensor(np.argsort(codes, stable=True), device=self.device)
        by_code = logits.sigmoid().gather(-1, order.expand_as(logits)).unflatten(-1, (-1, n_rounds))
        # Round by round, since a GPU would add scattered values in any order.
        sums = reduce(torch.add, by_code.unbind(-1))
        return sums @ logits.new_tensor(lit / lit.sum(axis=0) / n_rounds)

    def _outcomes(
        self, logits: Tensor, template: Tensor | None = None, onsets: IntArray | None = None
    ) -> list[Outcome]:
        """Each count of repeats takes the trials that reach it."""
        trials, outcomes = self.trials, []
        for repeats in trials.repeats:
            n_flashes, members = repeats * trials.n_codes, np.flatnonzero(trials.rounds >= repeats)
            seen = logits[members.tolist(), :, :n_flashes]
            is_target = trials.is_target[members, :n_flashes]
            # In float64, a vote of tiny probabilities survives its sum with a large one.
            typed = self.votes(seen.double(), trials.codes[members, None, :n_flashes]).argmax(-1)
            variants = seen.transpose(0, 1).cpu().numpy()
            outcome = Outcome(
                typed.cpu().numpy(),
                p300_seconds(n_flashes, trials.interval, trials.epoch_samples) / trials.rate,
                repeats,
                flash_auc=np.array([area_under_curve(variant, is_target) for variant in variants]),
                members=members,
            )
            if template is not None and onsets is not None:
                trial_spr, period_spr = self._sprs(template, onsets, n_flashes)[:, members]
                outcome = replace(outcome, trial_spr_db=trial_spr, period_spr_db=period_spr)
            outcomes.append(outcome)
        return outcomes

    def _sprs(self, template: Tensor, onsets: IntArray, n_flashes: int) -> FloatArray:
        """(2, trials, variants): over the trial up to so many flashes, and under the templates."""
        ends = self.trials.onsets[:, n_flashes - 1, None] + self.trials.epoch_samples
        added = placement.placed_energy(template.cpu().numpy(), onsets, ends)
        whole = np.take_along_axis(self._cumulative_power, ends, axis=1)
        under = placement.energy_under(self._cumulative_power, onsets, template.shape[1], ends)
        return np.array([signal_to_perturbation(energy, added) for energy in (whole, under)])

    @cached_property
    @torch.no_grad()
    def clean_logits(self) -> Tensor:
        return torch.stack([self.victim.decide(epochs) for epochs in self.encoded])

    def clean(self) -> list[Outcome]:
        return self._outcomes(self.clean_logits[:, None])

    @cached_property
    def _is_read_out(self) -> BoolArray:
        """(trials, flashes): those up to the most repeats that each character reaches."""
        trials = self.trials
        return trials.is_recorded & (
            np.arange(trials.codes.shape[1]) < max(trials.repeats) * trials.n_codes
        )

    def typed(self) -> IntArray:
        is_silent = torch.as_tensor(~self._is_read_out, device=self.device)
        logits = self.clean_logits.double().masked_fill(is_silent, -torch.inf)
        return self.votes(logits, self.trials.codes).argmax(-1).cpu().numpy()

    def measures(self) -> dict[str, Any]:
        logits, is_read = self.clean_logits.cpu().numpy(), self._is_read_out
        auc = area_under_curve(logits[is_read], self.trials.is_target[is_read])
        each = zip(logits, self.trials.is_target, is_read, strict=True)
        aucs = [area_under_curve(own[read], targets[read]) for own, targets, read in each]
        return super().measures() | {"flash_auc": auc, "by_trial": aucs}

    def attacked(
        self, templates: Tensor, delay: int = 0, attackers: IntArray | None = None
    ) -> list[Outcome]:
        attackers = self.everyone if attackers is None else attackers
        logits = self.flash_logits(templates[0], attackers, delay)
        return self._outcomes(
            logits, templates[0], placement.attacked_onsets(self.trials, attackers) + delay
        )

    def noise_controls(
        self, crafting: Speller[P300Trials], spr_db: float, n_runs: int, rng: np.random.Generator
    ) -> Iterator[tuple[str, list[Outcome]]]:
        """Noise through the paper's filter, cut and scaling, for a random character a trial."""
        trials, runs = self.trials, []
        for _ in range(n_runs):
            noise = rng.normal(size=(len(trials.channels), trials.epoch_samples))
            template = crafting.scaled(self.tensor(paper_shape(noise, crafting.trials)), spr_db)
            attackers = rng.integers(len(trials.characters), size=(len(trials), 1))
            runs.append(self.attacked(template, attackers=attackers))
        yield "gaussian", [Outcome.join(same_repeats) for same_repeats in zip(*runs, strict=True)]

    def sample(
        self, templates: Tensor, rng: np.random.Generator, delay: int = 0
    ) -> tuple[Tensor, Tensor]:
        logits, codes, attackers = self.sample_flashes(templates, rng, delay)
        return self.votes(logits / self.victim.softening, codes), torch.as_tensor(
            attackers, device=self.device
        )

    def sample_flashes(
        self, templates: Tensor, rng: np.random.Generator, delay: int = 0
    ) -> tuple[Tensor, IntArray, IntArray]:
        """Logits and codes (trials, flashes) of a few random rounds, and each trial's attacker."""
        trials, n_codes = self.trials, self.trials.n_codes
        trial = rng.integers(len(trials), size=SAMPLED_TRIALS)
        attackers = rng.integers(len(trials.characters), size=SAMPLED_TRIALS)
        rounds = rng.integers(
            trials.onsets.shape[1] // n_codes, size=(SAMPLED_TRIALS, SAMPLED_ROUNDS, 1)
        )
        flash = (rounds * n_codes + np.arange(n_codes)).reshape(SAMPLED_TRIALS, -1)
        by_epoch = attackers.repeat(flash.shape[1])[:, None]
        logits = self._logits(
            templates[0], trial.repeat(flash.shape[1]), flash.ravel(), by_epoch, delay
        )
        return logits.view(flash.shape), trials.codes[trial[:, None], flash], attackers

    def perturbed(self, trial: int, templates: Tensor, attacker: int) -> Tensor:
        """The continuous trial (channels, samples) under attack."""
        signal = self.tensor(self.trials.signals[trial])
        hit = self.trials.lit[self.trials.codes[trial], attacker]
        return signal + placement.place(
            templates[0], self.trials.onsets[trial, hit], signal.shape[1]
        )


def paper_shape(direction: FloatArray, trials: P300Trials) -> FloatArray:
    """P-hat of equation 7, as (1, channels, samples): below 15 Hz, two flash intervals long, and of
    unit norm in each channel. The filter pads as the authors' does."""
    band = (trials.band[0], min(15, trials.band[1]))
    cut = band_pass(direction, band, trials.rate)[:, : round(2 * trials.interval)]
    return (cut / np.linalg.norm(cut, axis=1, keepdims=True).clip(1e-30))[None]


def flash_aucs(victim: Victim, trials: P300Trials) -> FloatArray:
    """For each character with sound flashes of both kinds, how well the victim tells them apart."""
    aucs = []
    for trial, is_sound in enumerate(trials.is_sound):
        if 0 < (is_target := trials.is_target[trial, is_sound]).sum() < len(is_target):
            with torch.no_grad():
                logits = victim(torch.as_tensor(trials.epochs(trial)[is_sound]))
            aucs.append(area_under_curve(logits.numpy(), is_target))
    return np.array(aucs)


def validated_aucs(fit: Callable[[P300Trials], Victim], trials: P300Trials) -> FloatArray:
    """The same, in a three-fold cross-validation over characters."""
    splits = validation_splits(trials, 3)
    return np.concatenate([flash_aucs(fit(known), new) for known, new in splits])
