"""A classifier that the user brings: a scikit-learn estimator, or a torch module."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from bcirobust.arrays import FloatArray
from bcirobust.decoders.building import built
from bcirobust.decoders.classifier import Task
from bcirobust.decoders.design import Design
from bcirobust.decoders.estimator import Estimator
from bcirobust.decoders.module import Module
from bcirobust.decoders.pickles import unpacked
from bcirobust.errors import DecoderError, blaming, listed

N_EXAMPLES = 512


@dataclass(frozen=True)
class Outside:
    """Makes the adapter that suits the user's object."""

    design: Design
    task: Task

    def build(self, subject: str, seed: int, signals: FloatArray) -> Estimator | Module:
        """Still to be fitted, unless the design is trained. `signals` are its training ones."""
        design, task = self.design, self.task
        torch.manual_seed(seed)
        model = built(design, task, subject)
        if isinstance(model, nn.Module):
            columns = self._columns(range(len(task.classes)))
            examples = signals[:: -(-len(signals) // N_EXAMPLES)]
            return Module.tried(
                design.name, model.cpu(), task, columns, examples, design.is_trained
            )
        if not design.is_trained:
            return Estimator.untrained(design.name, model, task, seed)
        labels = list(getattr(model, "classes_", range(len(task.classes))))
        return Estimator(design.name, model, task, labels, self._columns(labels))

    @staticmethod
    def restore(checkpoint: Mapping[str, Any]) -> Estimator | Module:
        name, task = checkpoint["name"], Task(**checkpoint["task"])
        with blaming(name, "loading it"):
            model = unpacked(checkpoint["pickle"])
        if isinstance(model, nn.Module):
            return Module(
                name, model, task, checkpoint["columns"], checkpoint["gives_probabilities"]
            )
        return Estimator(name, model, task, checkpoint["labels"], checkpoint["columns"])

    def _columns(self, labels: Sequence[Any]) -> list[int]:
        """For each of our classes, which of the decoder's outputs stands for it."""
        ours, named = self.task.classes, self.design.entry.classes
        if not named and list(labels) == list(range(len(ours))):
            return list(range(len(ours)))
        theirs = [_plain(label) for label in named or labels]
        if len(theirs) != len(labels) or sorted(theirs) != sorted(map(_plain, ours)):
            raise DecoderError(
                self.design.name,
                f"its outputs stand for {listed(named or labels)}, but the classes are "
                f"{listed(ours)}; list these under `classes`, one for each output and in their "
                "order",
            )
        return [theirs.index(_plain(name)) for name in ours]


def _plain(label: Any) -> str:
    """So that `NonTarget` is `non-target`, and 13.0 is `13`."""
    text = str(label)
    return text if len(text) == 1 else re.sub(r"[ _-]|\.0+$", "", text.casefold())
