"""Several networks that each see a trial in several ways, and vote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor

from bcirobust.decoders.classifier import Differentiable
from bcirobust.imagery.mirror import Mirror
from bcirobust.networks.network import Network


@dataclass(frozen=True)
class Ensemble(Differentiable):
    """Its logits are the mean log-probabilities over its members and the views of a trial.

    The views are those that the members were trained to tell nothing from: the trial inverted, and
    in the mirror. What they have learnt to the contrary is noise, which the mean takes out.
    """

    members: Sequence[Network]
    flips: bool
    mirror: Mirror | None

    def scores(self, signals: Tensor) -> Tensor:
        direct = self._either_sign(signals)
        if not self.mirror:
            return direct
        channels, classes = self.mirror
        return (direct + self._either_sign(signals[:, channels])[:, classes]) / 2

    def _either_sign(self, signals: Tensor) -> Tensor:
        views = [signals, -signals] if self.flips else [signals]
        votes = [member.scores(view).log_softmax(1) for member in self.members for view in views]
        return torch.stack(votes).mean(0)

    def checkpoint(self) -> dict[str, Any]:
        return vars(self) | {"members": [member.checkpoint() for member in self.members]}

    @classmethod
    def restore(cls, checkpoint: Mapping[str, Any]) -> Self:
        members = [Network.restore(member) for member in checkpoint["members"]]
        return cls(members, checkpoint["flips"], checkpoint["mirror"])
