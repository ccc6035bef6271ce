"""Trials played faster or slower, from the cue on and mirrored at the end."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import torch
from torch import Tensor

N_SPEEDS = 17
REACH = 16
"""A new sample is interpolated from so many old ones on either side, by a tapered sinc. That
is true to 0.45 of the rate."""
BLOCK = 64
"""New samples in one product. They share few enough old ones to keep it small."""


@dataclass(frozen=True)
class Player:
    blocks: tuple[tuple[slice, Tensor], ...]
    """Which old samples each block needs, and their weights (old, new)."""

    @classmethod
    def at(cls, speed: float, n_samples: int, device: torch.device) -> Self:
        last = n_samples - 1
        times = last - np.abs(last - speed * np.arange(n_samples))
        blocks = []
        for block in np.split(times, range(BLOCK, n_samples, BLOCK)):
            start = max(0, int(block.min()) - REACH + 1)
            end = min(n_samples, int(block.max()) + REACH + 1)
            lags = np.arange(start, end)[:, None] - block
            taper = np.cos(np.pi / 2 * (lags / REACH).clip(-1, 1)) ** 2
            weights = torch.tensor(np.sinc(lags) * taper, dtype=torch.float32, device=device)
            blocks.append((slice(start, end), weights))
        return cls(tuple(blocks))

    def __call__(self, signals: Tensor) -> Tensor:
        rows = signals.flatten(0, -2)
        played = [rows[:, old] @ weights for old, weights in self.blocks]
        return torch.cat(played, dim=1).view_as(signals)


@cache
def players(n_samples: int, stretch: float, device: torch.device) -> list[Player]:
    """From the slowest to the fastest."""
    speeds = np.exp(np.linspace(-stretch, stretch, N_SPEEDS))
    return [Player.at(speed, n_samples, device) for speed in speeds]
