"""AdamW under a cosine schedule: the one training loop."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.progress import counted

BATCH, PASSES, FEWEST_STEPS, MOST_STEPS = 64, 20, 300, 2500
"""For a speller's networks."""


def optimise(
    model: nn.Module,
    batches: Iterator[tuple[Tensor, Tensor]],
    loss: Callable[[Tensor, Tensor], Tensor],
    *,
    steps: int,
    learning_rate: float,
    weight_decay: float = 0.0,
    warmup: float = 0.0,
) -> None:
    """Train in place and keep the last weights. `warmup` is a share of the steps."""
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=weight_decay, fused=True)
    for step in counted(range(steps), "step"):
        rise = min(1, (step + 1) / (warmup * steps + 1))
        optimiser.param_groups[0]["lr"] = (
            learning_rate * rise * math.cos(math.pi / 2 * step / steps) ** 2
        )
        signals, labels = next(batches)
        optimiser.zero_grad()
        loss(model(signals), labels).backward()
        optimiser.step()


def steps_for(n_windows: int) -> int:
    return int(np.clip(PASSES * n_windows // BATCH, FEWEST_STEPS, MOST_STEPS))


def train_balanced(model: nn.Module, signals: FloatArray, labels: IntArray, seed: int) -> None:
    """On batches in which every class is as likely as any other."""
    rng, weights = np.random.default_rng(seed), 1 / np.bincount(labels)[labels]

    def batches() -> Iterator[tuple[Tensor, Tensor]]:
        while True:
            chosen = rng.choice(len(labels), BATCH, p=weights / weights.sum())
            yield torch.as_tensor(signals[chosen]), torch.as_tensor(labels[chosen])

    steps = steps_for(len(labels))
    optimise(model, batches(), F.cross_entropy, steps=steps, learning_rate=1e-3, weight_decay=0.01)
