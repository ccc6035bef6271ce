"""braindecode's EEGNet on single flashes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.arrays import FloatArray
from bcirobust.networks import layers
from bcirobust.networks.eegnet import first_layer
from bcirobust.networks.training import BATCH, optimise, steps_for
from bcirobust.settings import P300Settings
from bcirobust.speller.p300.speller import flash_aucs
from bcirobust.speller.strength import supported_strength
from bcirobust.speller.trials import P300Trials
from bcirobust.speller.victim import Victim, validation_splits

RADII, DEFAULT_RADIUS = (0, 0.0025, 0.005, 0.01, 0.02, 0.04), 0.005
_USUAL = P300Settings()


@dataclass(frozen=True)
class EegNet(Victim):
    """The trained network with its batch norms folded in, so that attacks need no braindecode."""

    first: Tensor
    first_bias: Tensor
    second: Tensor
    second_bias: Tensor
    readout: Tensor
    bias: float

    @classmethod
    def fit(cls, trials: P300Trials, *, seed: int = _USUAL.seed) -> Self:
        return cls.from_stock(train(trials, seed))

    @classmethod
    @torch.no_grad()
    def from_stock(cls, net: Any) -> Self:
        def coefficients(norm: Any) -> tuple[Tensor, Tensor]:
            gain = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
            return gain, norm.bias - gain * norm.running_mean

        gain, shift = (c.repeat_interleave(net.D) for c in coefficients(net.bnorm_temporal))
        gain_1, shift_1 = coefficients(net.bnorm_1)
        gain_2, shift_2 = coefficients(net.bnorm_2)
        separable = net.conv_separable_point.weight * net.conv_separable_depth.weight.transpose(
            0, 1
        )
        classifier = net.final_layer.conv_classifier
        return cls(
            first=(first_layer(net) * (gain * gain_1)[:, None, None]).unsqueeze(2),
            first_bias=gain_1 * shift * net.conv_spatial.weight.sum((1, 2, 3)) + shift_1,
            second=separable * gain_2[:, None, None, None],
            second_bias=shift_2,
            readout=classifier.weight[1] - classifier.weight[0],
            bias=float(classifier.bias[1] - classifier.bias[0]),
        )

    def encode(self, windows: Tensor) -> Tensor:
        """(batch, 1, time, maps)."""
        padding = (0, self.first.shape[-1] // 2)
        return F.conv2d(layers.as_maps(windows), self.first, padding=padding).permute(0, 2, 3, 1)

    def decide(self, encoded: Tensor) -> Tensor:
        maps = layers.average_pool(
            layers.elu((encoded + self.first_bias).permute(0, 3, 1, 2)), 4, 4
        )
        maps = F.conv2d(
            maps, self.second, self.second_bias, padding=(0, self.second.shape[-1] // 2)
        )
        return (layers.average_pool(layers.elu(maps), 8, 8) * self.readout).sum(
            (1, 2, 3)
        ) + self.bias


class RobustEegNet(EegNet):
    """Adversarially trained. The strength is each epoch's perturbation over its norm."""

    @classmethod
    def fit(
        cls,
        trials: P300Trials,
        *,
        seed: int = _USUAL.seed,
        defence_cost: float = _USUAL.defence_cost,
    ) -> Self:
        training, validation = next(validation_splits(trials, 3))

        def aucs(radius: float) -> FloatArray:
            return flash_aucs(cls.from_stock(train(training, seed, radius)), validation)

        plain = aucs(0)
        radius = supported_strength(RADII, DEFAULT_RADIUS, lambda r: plain - aucs(r), defence_cost)
        return replace(cls.from_stock(train(trials, seed, radius)), strength=radius)


def train(trials: P300Trials, seed: int, radius: float = 0) -> Any:
    """The stock module, trained on batches with as many target flashes as others."""
    from bcirobust.networks.network import Blueprint, Network

    shape = {"n_chans": len(trials.channels), "n_times": trials.epoch_samples, "sfreq": trials.rate}
    network = Network(
        Blueprint("eegnet", shape | {"n_outputs": 2, "batch_norm_momentum": 0.1}), seed
    )
    rng, is_target = np.random.default_rng(seed), trials.is_target.ravel()
    views = np.lib.stride_tricks.sliding_window_view(trials.signals, trials.epoch_samples, 2)
    is_sound = trials.is_sound.ravel()
    classes = np.flatnonzero(~is_target & is_sound), np.flatnonzero(is_target & is_sound)
    labels = torch.arange(2).repeat_interleave(BATCH // 2)
    length = radius * np.sqrt(len(trials.channels) * trials.epoch_samples)

    def batches() -> Iterator[tuple[Tensor, Tensor]]:
        while True:
            flashes = np.concatenate([rng.choice(members, BATCH // 2) for members in classes])
            trial = flashes // trials.onsets.shape[1]
            epochs = torch.as_tensor(views[trial, :, trials.onsets.ravel()[flashes]])
            if radius:  # one gradient step, against the class of each epoch
                logits = network.eval()(epochs.requires_grad_())
                (slope,) = torch.autograd.grad(logits.diff().T @ (1 - 2.0 * labels), epochs)
                epochs = epochs.detach() + length * F.normalize(slope.flatten(1)).view_as(slope)
                network.train()
            yield epochs, labels

    steps = steps_for(int(is_sound.sum()))
    optimise(
        network, batches(), F.cross_entropy, steps=steps, learning_rate=3e-3, weight_decay=0.01
    )
    return network.stock.eval()
