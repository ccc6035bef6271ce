"""An SSVEP victim of one's own: the power at each flicker frequency and its second harmonic."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import Tensor

from bcirobust.speller.trials import SsvepTrials
from bcirobust.speller.victim import Victim, tensor


@dataclass(frozen=True)
class Power(Victim):
    waves: Tensor  # (samples, characters × 4)

    @classmethod
    def fit(cls, trials: SsvepTrials) -> Self:
        time = np.arange(trials.window_samples) / trials.rate
        phases = 2 * np.pi * time[:, None, None] * np.outer(trials.frequencies, [1, 2])
        return cls(tensor(np.concatenate([np.sin(phases), np.cos(phases)], 2)).flatten(1))

    def encode(self, windows: Tensor) -> Tensor:
        return windows @ self.waves

    def decide(self, encoded: Tensor) -> Tensor:
        return encoded.unflatten(2, (-1, 4)).square().mean((1, 3)).log()
