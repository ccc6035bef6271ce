"""A braindecode model as a map from trials to class logits, and its checkpoint."""

import bisect
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor

from bcirobust.decoders.classifier import TorchClassifier
from bcirobust.errors import InputError
from bcirobust.networks.architecture import Architecture
from bcirobust.registry import NETWORKS

_ALWAYS_SUPPORTED = {"n_chans", "n_outputs", "n_times", "sfreq", "final_conv_length", "drop_prob"}
_LONG_WINDOW = 8192


@dataclass(frozen=True)
class Blueprint:
    """What it takes to build the stock module."""

    model: str
    arguments: dict[str, Any]
    dense: bool = False
    """Whether `to_dense_prediction_model` is applied: one output for every crop."""

    @property
    def architecture(self) -> Architecture | None:
        return NETWORKS[self.model].load() if self.model in NETWORKS else None

    @property
    def class_name(self) -> str:
        return self.architecture.class_name if self.architecture else self.model

    def build(self, **overrides: Any) -> Any:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # its own, from MNE
            import braindecode.models  # which takes seconds

        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            module = getattr(braindecode.models, self.class_name)(**self.arguments | overrides)
        if self.dense:
            module.to_dense_prediction_model()
        return module.train()


class Network(TorchClassifier):
    """(batch, channels, time) to class logits, which cropped decoding averages over the crops."""

    def __init__(self, blueprint: Blueprint, seed: int = 0) -> None:
        super().__init__()
        self.blueprint = blueprint
        architecture = blueprint.architecture
        try:
            if architecture:
                _check_window(blueprint)
            torch.manual_seed(seed)
            self.stock = blueprint.build()
        except (TypeError, ValueError) as error:
            raise InputError(f"{blueprint.model} refuses {blueprint.arguments}: {error}") from error
        fast = architecture and blueprint.arguments.keys() <= _ALWAYS_SUPPORTED | architecture.sizes
        self._fast_forward = architecture.forward if architecture and fast else None

    def forward(self, signals: Tensor) -> Tensor:
        if self._fast_forward:
            return self._fast_forward(self.stock, signals)
        logits = self.stock(signals)
        return logits.mean(2) if logits.ndim == 3 else logits

    def checkpoint(self) -> dict[str, Any]:
        return {
            "model": self.blueprint.model,
            "class_name": self.blueprint.class_name,
            "arguments": self.blueprint.arguments,
            "dense": self.blueprint.dense,
            "state_dict": {name: value.cpu() for name, value in self.stock.state_dict().items()},
        }

    @classmethod
    def restore(cls, checkpoint: Mapping[str, Any]) -> Self:
        network = cls(Blueprint(checkpoint["model"], checkpoint["arguments"], checkpoint["dense"]))
        network.stock.load_state_dict(checkpoint["state_dict"])
        return network


def _check_window(blueprint: Blueprint) -> None:
    """Refuse a window below the receptive field; Deep4Net would quietly shrink its kernels."""
    taps = blueprint.arguments.get("final_conv_length", "auto")
    probe = blueprint.build(n_times=_LONG_WINDOW, final_conv_length=1 if taps == "auto" else taps)

    def fits(n_times: int) -> bool:
        try:
            probe.eval()(torch.zeros(1, blueprint.arguments["n_chans"], n_times))
        except RuntimeError:
            return False
        return True

    if not fits(n_times := blueprint.arguments["n_times"]):
        least = bisect.bisect_left(range(_LONG_WINDOW), True, lo=n_times, key=fits)
        raise InputError(
            f"{blueprint.model} needs a window of at least {least} samples "
            f"({least / blueprint.arguments['sfreq']:.2f} s) and has {n_times}: lengthen `window`"
        )
