"""What comes after a front end: a fitted map from (n, channels, samples) to class scores."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from bcirobust.arrays import FloatArray, IntArray

Signals = Tensor | FloatArray


@dataclass(frozen=True)
class Task:
    """What a classifier is given, and what it is to tell apart."""

    channels: tuple[str, ...]
    n_samples: int
    rate: float
    classes: tuple[str, ...]
    frequencies: tuple[float, ...] = ()
    """Of SSVEP targets."""


class Classifier(ABC):
    @abstractmethod
    def logits(self, signals: Signals) -> Tensor:
        """(n, classes) for any number of signals, each on its own."""

    @abstractmethod
    def checkpoint(self) -> dict[str, Any]:
        """Tensors and plain values."""

    def probabilities(self, signals: Signals) -> FloatArray:
        return self.logits(signals).softmax(1).cpu().numpy()

    def decisions(self, signals: Signals) -> tuple[IntArray, FloatArray]:
        """Each signal's class, and its probability where there is one."""
        probabilities = self.probabilities(signals)
        return probabilities.argmax(axis=1), probabilities.max(axis=1)


class Differentiable(Classifier):
    """One whose logits have gradients, as far as its code tells."""

    @property
    def device(self) -> torch.device:
        return torch.device("cpu")

    @abstractmethod
    def scores(self, signals: Tensor) -> Tensor:
        """The logits of a batch on its device, each signal on its own."""

    @torch.no_grad()
    def logits(self, signals: Signals) -> Tensor:
        batches = torch.as_tensor(signals, device=self.device).split(64)
        return torch.cat([self.scores(batch) for batch in batches])


class TorchClassifier(nn.Module, Differentiable):
    """One that can be trained by gradient descent. `forward` gives a batch's logits."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters(), torch.zeros(())).device

    def scores(self, signals: Tensor) -> Tensor:
        return self.eval()(signals)
