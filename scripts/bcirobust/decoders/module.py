"""A torch module as a classifier."""

import copy
from typing import Any, Self

import torch
from torch import Tensor, nn

from bcirobust.arrays import FloatArray
from bcirobust.decoders.classifier import Task, TorchClassifier
from bcirobust.decoders.pickles import packed
from bcirobust.errors import DecoderError, blaming

TINY = 1e-30


class Module(TorchClassifier):
    """It may give logits or probabilities: one for each class, or for two classes a single one."""

    def __init__(
        self,
        name: str,
        module: nn.Module,
        task: Task,
        columns: list[int],
        gives_probabilities: bool,
    ) -> None:
        """`columns` has, for each of our classes, its place among the module's outputs."""
        super().__init__()
        self.name, self.module, self.task, self.columns = name, module, task, columns
        self.gives_probabilities = gives_probabilities

    @classmethod
    def tried(
        cls,
        name: str,
        module: nn.Module,
        task: Task,
        columns: list[int],
        examples: FloatArray,
        is_trained: bool,
    ) -> Self:
        """Its outputs for the `examples` show whether they are probabilities.

        A single untrained logit may lie between 0 and 1 by chance, so there it takes a sigmoid too.
        """
        plain, signals = cls(name, module.eval(), task, columns, False), torch.as_tensor(examples)
        with torch.no_grad():
            outputs = torch.cat([plain._outputs(batch) for batch in signals.split(64)])
        are_shares = bool(((outputs >= 0) & (outputs <= 1)).all())
        if outputs.shape[1] > 1:
            are_shares &= bool((outputs.sum(1) - 1).abs().max() < 1e-3)
        elif not is_trained:
            are_shares &= _ends_in_sigmoid(plain._outputs(signals[:2]))
        return cls(name, module, task, columns, are_shares)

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
            "gives_probabilities": self.gives_probabilities,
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


def _ends_in_sigmoid(outputs: Tensor) -> bool:
    """Looks back through the steps that only reshape or average."""
    step = outputs.grad_fn
    while step is not None and "Sigmoid" not in step.name() and len(step.next_functions) == 1:
        step = step.next_functions[0][0]
    return step is not None and "Sigmoid" in step.name()
