"""AdamW under a cosine schedule: the one training loop."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn
from tqdm import trange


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
    for step in trange(steps, unit="step"):
        rise = min(1, (step + 1) / (warmup * steps + 1))
        optimiser.param_groups[0]["lr"] = (
            learning_rate * rise * math.cos(math.pi / 2 * step / steps) ** 2
        )
        signals, labels = next(batches)
        optimiser.zero_grad()
        loss(model(signals), labels).backward()
        optimiser.step()
