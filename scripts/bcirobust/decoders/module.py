"""A torch module as a classifier."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from bcirobust.decoders.classifier import Task, TorchClassifier
from bcirobust.decoders.pickles import packed
from bcirobust.errors import DecoderError, blaming

TINY = 1e-30


class Module(TorchClassifier):
    """It may give logits or probabilities: one for each class, or for two classes a single one."""

    def __init__(self, name: str, module: nn.Module, task: Task, columns: list[int]) -> None:
        """`columns` has, for each of our classes, its place among the module's outputs."""
        super().__init__()
        self.name, self.module, self.task, self.columns = name, module, task, columns
        self.gives_probabilities = self._gives_probabilities()

    def forward(self, signals: Tensor) -> Tensor:
        outputs = self._outputs(signals)
        if outputs.shape[1] == 1:
            outputs = torch.cat(
                [1 - outputs if self.gives_probabilities else 0 * outputs, outputs], 1
            )
        logits = outputs.clamp_min(TINY).log() if self.gives_probabilities else outputs
        return logits[:, self.columns].float()

    def checkpoint(self) -> dict[str, Any]:
        with blaming(self.name, "saving it"):
            pickle = packed(copy.deepcopy(self.module).cpu())
        return {
            "name": self.name,
            "pickle": pickle,
            "task": vars(self.task),
            "columns": self.columns,
        }

    def _outputs(self, signals: Tensor) -> Tensor:
        shape, precision = tuple(signals.shape), next(self.parameters(), signals).dtype
        with blaming(self.name, f"`forward` on (n, channels, samples) = {shape}"):
            outputs = self.module(signals.to(precision, copy=True))
        if not isinstance(outputs, Tensor):
            raise DecoderError(self.name, f"`forward` gives {type(outputs).__name__}, not a tensor")
        given, n_classes = tuple(outputs.shape), len(self.columns)
        if given[:1] == shape[:1] and len(given) == 1:
            outputs = outputs[:, None]
        elif len(given) > 2:  # one output for each crop
            outputs = outputs.flatten(2).mean(2)
        widths = (1, 2) if n_classes == 2 else (n_classes,)
        if outputs.shape not in [(shape[0], width) for width in widths]:
            cause = f"`forward` gives the shape {given}, where {(shape[0], n_classes)} is needed"
            raise DecoderError(self.name, cause)
        if not outputs.isfinite().all():
            raise DecoderError(self.name, "`forward` gives NaN or infinite scores")
        return outputs

    @torch.no_grad()
    def _gives_probabilities(self) -> bool:
        """Whether its outputs stay between 0 and 1, and add up, for noise of any size."""
        size = 5, len(self.task.channels), self.task.n_samples
        noise = torch.randn(size, generator=torch.Generator().manual_seed(0))
        noise = torch.cat([noise, -noise]) * torch.logspace(-2, 2, 5).repeat(2)[:, None, None]
        outputs = self.eval()._outputs(noise.to(self.device))
        adds_up = outputs.shape[1] == 1 or bool((outputs.sum(1) - 1).abs().max() < 1e-3)
        return adds_up and bool(((outputs >= 0) & (outputs <= 1)).all())
