"""Endless augmented batches, drawn on the device that holds the trials."""

from collections.abc import Iterator
from itertools import batched, pairwise

import numpy as np
import torch
from torch import Tensor

from bcirobust.arrays import IntArray
from bcirobust.imagery.mirror import mirror
from bcirobust.imagery.stretch import players
from bcirobust.imagery.trials import NormalisedTrials
from bcirobust.settings import Recipe

Batch = tuple[Tensor, Tensor]

N_SEGMENTS = 8
SPEEDS_PER_BATCH = 4
VALUES_AT_ONCE = 2**20
"""Small batches are augmented together, since each step costs more to start than to do."""


class Batches:
    def __init__(
        self, trials: NormalisedTrials, size: int, recipe: Recipe, device: torch.device
    ) -> None:
        self.signals = torch.as_tensor(trials.signals, device=device)
        self.labels = torch.as_tensor(trials.labels, device=device)
        self.size = min(size, len(trials))
        self.per_epoch = len(trials) // self.size
        self._recipe = recipe
        self._mirror = mirror(trials.channels, trials.classes) if recipe.mirror else None
        self._players = players(trials.signals.shape[2], recipe.stretch, device)
        _, people = np.unique(trials.subjects, return_inverse=True)
        self._groups = people * len(trials.classes) + trials.labels
        self._by_group = np.argsort(self._groups, kind="stable")
        self._counts = np.bincount(self._groups)

    def stream(self, seed: int) -> Iterator[Batch]:
        rng = np.random.default_rng(seed)
        n_batches = max(1, VALUES_AT_ONCE // (self.size * self.signals[0].numel()))
        for chosen in batched(self._shuffled(rng), n_batches, strict=True):
            yield from zip(*self._augmented(np.array(chosen), rng), strict=True)

    def _shuffled(self, rng: np.random.Generator) -> Iterator[IntArray]:
        """Each batch's trials, epoch after epoch."""
        while True:
            order = rng.permutation(len(self.labels))[: self.per_epoch * self.size]
            yield from order.reshape(self.per_epoch, self.size)

    def _augmented(self, chosen: IntArray, rng: np.random.Generator) -> Batch:
        """Several batches: `chosen` is (batches, trials). Each is shuffled, so any fixed rows are
        a random share of it."""
        signals, labels = self.signals[chosen], self.labels[chosen]
        if n_rebuilt := round(self._recipe.recombine * self.size):
            self._recombine(signals[:, :n_rebuilt], self._groups[chosen[:, :n_rebuilt]], rng)
        if self._mirror:
            channels, classes = self._mirror
            signals[:, ::2] = signals[:, ::2, channels]
            labels[:, ::2] = labels.new_tensor(classes)[labels[:, ::2]]
        if self._recipe.flip:  # a rhythm's power does not depend on its sign
            signals *= signals.new_tensor(rng.choice([-1, 1], (*chosen.shape, 1, 1)))
        if self._recipe.stretch:  # people's rhythms differ in frequency
            self._stretch(signals, rng)
        if n_faulty := round(self._recipe.lose_channels * self.size):
            for batch in signals:
                self._lose_channels(batch[-n_faulty:], rng)
        return signals, labels

    def _recombine(self, signals: Tensor, groups: IntArray, rng: np.random.Generator) -> None:
        """In place: each segment comes from some trial of the same person and class."""
        firsts = (self._counts.cumsum() - self._counts)[groups]
        edges = np.linspace(0, signals.shape[-1], N_SEGMENTS + 1).astype(int)
        for start, end in pairwise(edges):
            donors = self._by_group[firsts + rng.integers(self._counts[groups])]
            signals[..., start:end] = self.signals[..., start:end][donors]

    def _stretch(self, signals: Tensor, rng: np.random.Generator) -> None:
        """In place. The trials in each part of a batch share a speed."""
        by_part = rng.integers(len(self._players), size=(len(signals), SPEEDS_PER_BATCH))
        speeds = by_part[:, np.arange(self.size) * SPEEDS_PER_BATCH // self.size].ravel()
        trials = signals.view(len(speeds), *signals.shape[2:])
        for speed in np.unique(speeds):
            rows = torch.as_tensor(np.flatnonzero(speeds == speed), device=trials.device)
            trials.index_copy_(0, rows, self._players[speed](trials.index_select(0, rows)))

    @staticmethod
    def _lose_channels(signals: Tensor, rng: np.random.Generator) -> None:
        """In place. After a normaliser, a loose channel is noise of about twice the usual size."""
        n_trials, n_channels, n_samples = signals.shape
        lost = rng.random((n_trials, n_channels)).argsort()[:, : max(1, round(n_channels / 8))]
        noise = rng.choice([0, 2], (n_trials, 1, 1)) * rng.normal(size=(*lost.shape, n_samples))
        sizes = signals.std(dim=(1, 2), keepdim=True)
        rows = torch.arange(n_trials)[:, None]
        signals[rows, torch.as_tensor(lost)] = sizes * signals.new_tensor(noise)
