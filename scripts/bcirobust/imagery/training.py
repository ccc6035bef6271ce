"""Training a network by a recipe."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.errors import InputError
from bcirobust.imagery.batches import Augmentation, Batch, Batches
from bcirobust.imagery.trials import NormalisedTrials
from bcirobust.networks.network import Blueprint, Network
from bcirobust.networks.stack import Stack
from bcirobust.networks.training import optimise
from bcirobust.registry import NETWORKS


@dataclass(frozen=True)
class Recipe:
    """How one network is trained in one protocol; `docs/configuration.md` explains each field."""

    epochs: int
    min_steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    warmup: float
    label_smoothing: float
    balance: float
    recombine: float
    mirror: bool
    flip: bool
    stretch: float
    dense: bool
    arguments: dict[str, Any]

    def build(self, model: str, trials: NormalisedTrials, seed: int) -> Network:
        _, n_channels, n_times = trials.signals.shape
        shape = {"n_chans": n_channels, "n_outputs": len(trials.classes), "n_times": n_times}
        arguments = shape | {"sfreq": trials.rate} | self.arguments
        return Network(Blueprint(model, arguments, self.dense and model in NETWORKS), seed)

    def batches(self, trials: NormalisedTrials, device: torch.device) -> Batches:
        augmentation = Augmentation(self.recombine, self.mirror, self.flip, self.stretch)
        return Batches(trials, self.batch_size, augmentation, device)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Mean over a batch; stacked networks add up, so that each keeps its own gradient."""
        flat = logits.flatten(0, -2), labels.flatten()
        errors = F.cross_entropy(*flat, reduction="sum", label_smoothing=self.label_smoothing)
        loss = errors / labels.shape[-1]
        return loss + self.balance * collapse(logits).sum() if self.balance else loss

    def fit(self, model: torch.nn.Module, batches: Iterator[Batch], steps: int) -> None:
        optimise(
            model,
            batches,
            self.loss,
            steps=steps,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            warmup=self.warmup,
        )
        if not all(weights.isfinite().all() for weights in model.parameters()):
            raise InputError("training diverged: lower the recipe's `learning_rate`")

    def train(
        self, model: str, trials: NormalisedTrials, seeds: Sequence[int], device: torch.device
    ) -> list[Network]:
        """One network for each seed. Several are trained as one stack."""
        networks = [self.build(model, trials, seed).to(device) for seed in seeds]
        batches = self.batches(trials, device)
        steps = max(self.epochs * batches.per_epoch, self.min_steps)
        if len(seeds) == 1:
            self.fit(networks[0], batches.stream(seeds[0]), steps)
        else:
            stack = Stack(networks)
            self.fit(stack, _stacked([batches.stream(seed) for seed in seeds]), steps)
            stack.unstack()
        return networks


def collapse(logits: Tensor) -> Tensor:
    """The thesis's proposal (5.3): the divergence of a batch's mean prediction from uniform."""
    shares = logits.softmax(-1).mean(-2)
    return (shares * shares.clamp_min(1e-12).log()).sum(-1) + math.log(logits.shape[-1])


def _stacked(streams: Sequence[Iterator[Batch]]) -> Iterator[Batch]:
    for batches in zip(*streams, strict=False):
        signals, labels = zip(*batches, strict=True)
        yield torch.stack(signals), torch.stack(labels)
