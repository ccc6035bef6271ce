"""Endless augmented batches, drawn on the device that holds the trials."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from bcirobust.imagery.mirror import mirror
from bcirobust.imagery.stretch import players
from bcirobust.imagery.trials import NormalisedTrials
from bcirobust.settings import Recipe

Batch = tuple[Tensor, Tensor]

N_SEGMENTS = 8
SPEEDS_PER_BATCH = 4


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
        while True:
            order = rng.permutation(len(self.labels))[: self.per_epoch * self.size]
            for chosen in order.reshape(self.per_epoch, self.size):
                yield self._augmented(chosen, rng)

    def _augmented(self, chosen: np.ndarray, rng: np.random.Generator) -> Batch:
        signals, labels = self.signals[chosen], self.labels[chosen]
        # The batch is shuffled, so its first rows are a random share of it.
        if n_rebuilt := round(self._recipe.recombine * self.size):
            groups = self._groups[chosen[:n_rebuilt]]
            firsts = (self._counts.cumsum() - self._counts)[groups]
            edges = np.linspace(0, signals.shape[2], N_SEGMENTS + 1).astype(int)
            for start, end in pairwise(edges):
                donors = self._by_group[firsts + rng.integers(self._counts[groups])]
                signals[:n_rebuilt, :, start:end] = self.signals[donors, :, start:end]
        if self._mirror:
            channels, classes = self._mirror
            signals[::2] = signals[::2, channels]
            labels[::2] = labels.new_tensor(classes)[labels[::2]]
        if self._recipe.flip:  # a rhythm's power does not depend on its sign
            signals *= signals.new_tensor(rng.choice([-1, 1], (self.size, 1, 1)))
        if self._recipe.stretch:  # people's rhythms differ in frequency
            speeds = rng.integers(len(self._players), size=SPEEDS_PER_BATCH)
            parts = zip(signals.tensor_split(SPEEDS_PER_BATCH), speeds, strict=True)
            signals = torch.cat([self._players[speed](part) for part, speed in parts])
        if n_faulty := round(self._recipe.lose_channels * self.size):
            self._lose_channels(signals[-n_faulty:], rng)
        return signals, labels

    @staticmethod
    def _lose_channels(signals: Tensor, rng: np.random.Generator) -> None:
        """In place. After a normaliser, a loose channel is noise of about twice the usual size."""
        n_trials, n_channels, n_samples = signals.shape
        lost = rng.random((n_trials, n_channels)).argsort()[:, : max(1, round(n_channels / 8))]
        noise = rng.choice([0, 2], (n_trials, 1, 1)) * rng.normal(size=(*lost.shape, n_samples))
        sizes = signals.std(dim=(1, 2), keepdim=True)
        rows = torch.arange(n_trials)[:, None]
        signals[rows, torch.as_tensor(lost)] = sizes * signals.new_tensor(noise)
