"""Fitting a classifier by a recipe."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bcirobust.decoders.classifier import Classifier, Task, TorchClassifier
from bcirobust.decoders.design import Design
from bcirobust.errors import InputError
from bcirobust.imagery.batches import Batch, Batches
from bcirobust.imagery.ensemble import Ensemble
from bcirobust.imagery.mirror import mirror
from bcirobust.imagery.trials import NormalisedTrials
from bcirobust.networks.network import Blueprint, Network
from bcirobust.networks.stack import Stack
from bcirobust.networks.training import optimise
from bcirobust.registry import CLASSICAL, ENSEMBLE, NETWORKS, OUTSIDE_CLASSIFIER
from bcirobust.settings import NetworkSettings, Recipe

SEED_STEP = 1000
"""Between an ensemble's networks of one kind. The first is the very one that its seed gives."""


@dataclass(frozen=True)
class Training:
    design: Design
    recipe: Recipe
    is_across: bool
    """Whether the trials are those of several people."""
    device: torch.device

    @property
    def network(self) -> NetworkSettings:
        networks = self.recipe.networks
        names = self.design.name, self.design.built_in or "", "other"
        return next(networks[name] for name in names if name in networks)

    def train(self, trials: NormalisedTrials, seed: int) -> Classifier:
        if classical := CLASSICAL.get(self.design.built_in or ""):
            return classical.load().fit(trials)
        if self.design.built_in == ENSEMBLE:
            return self._ensemble(trials, seed)
        classifier = self.build(trials, seed)
        if self.design.is_trained:
            return classifier
        if not isinstance(classifier, TorchClassifier):
            return classifier.fit(trials.signals, trials.labels)
        batches = self.batches(trials)
        self.descend(classifier.to(self.device).train(), batches.stream(seed), self._steps(batches))
        return classifier

    def _ensemble(self, trials: NormalisedTrials, seed: int) -> Ensemble:
        names, members = self.recipe.members, []
        for place, name in enumerate(names):
            training = replace(self, design=Design.named(name))
            member: Any = training.train(trials, seed + SEED_STEP * names[:place].count(name))
            members.append(member.cpu())
        orders = mirror(trials.channels, trials.classes) if self.recipe.mirror else None
        return Ensemble(members, self.recipe.flip, orders)

    def train_stacked(self, trials: NormalisedTrials, seeds: Sequence[int]) -> list[Network]:
        """A built-in network for each seed, all trained as one model."""
        networks = [self.build(trials, seed).to(self.device) for seed in seeds]
        batches, stack = self.batches(trials), Stack(networks)
        self.descend(
            stack, _stacked([batches.stream(seed) for seed in seeds]), self._steps(batches)
        )
        stack.unstack()
        return networks

    def build(self, trials: NormalisedTrials, seed: int) -> Any:
        _, n_channels, n_times = trials.signals.shape
        if not (model := self.design.built_in):
            task = Task(trials.channels, n_times, trials.rate, trials.classes)
            return OUTSIDE_CLASSIFIER.load()(self.design, task).build(
                str(trials.subjects[0]), seed, trials.signals
            )
        shape = {"n_chans": n_channels, "n_outputs": len(trials.classes), "n_times": n_times}
        arguments = shape | {"sfreq": trials.rate} | self.network.arguments
        return Network(Blueprint(model, arguments, self.recipe.dense and model in NETWORKS), seed)

    def batches(self, trials: NormalisedTrials, size: int | None = None) -> Batches:
        return Batches(trials, size or self.recipe.batch_size, self.recipe, self.device)

    def _steps(self, batches: Batches) -> int:
        epochs = self.recipe.epochs_across if self.is_across else self.recipe.epochs_within
        return max(epochs * batches.per_epoch, self.recipe.min_steps)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Mean over a batch; stacked networks add up, so that each keeps its own gradient."""
        recipe, flat = self.recipe, (logits.flatten(0, -2), labels.flatten())
        errors = F.cross_entropy(*flat, reduction="sum", label_smoothing=recipe.label_smoothing)
        loss = errors / labels.shape[-1]
        return loss + recipe.balance * collapse(logits).sum() if recipe.balance else loss

    def descend(
        self, model: nn.Module, batches: Iterator[Batch], steps: int, pace: float = 1
    ) -> None:
        """`pace` is a factor on the learning rate."""
        optimise(
            model,
            batches,
            self.loss,
            steps=steps,
            learning_rate=pace * self.network.learning_rate,
            weight_decay=self.network.weight_decay,
            warmup=self.recipe.warmup,
        )
        if not all(weights.isfinite().all() for weights in model.parameters()):
            raise InputError("training diverged: lower the recipe's `learning_rate`")


def collapse(logits: Tensor) -> Tensor:
    """The thesis's proposal (5.3): the divergence of a batch's mean prediction from uniform."""
    shares = logits.softmax(-1).mean(-2)
    return (shares * shares.clamp_min(1e-12).log()).sum(-1) + math.log(logits.shape[-1])


def _stacked(streams: Sequence[Iterator[Batch]]) -> Iterator[Batch]:
    for batches in zip(*streams, strict=False):
        signals, labels = zip(*batches, strict=True)
        yield torch.stack(signals), torch.stack(labels)
