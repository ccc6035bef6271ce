"""What a trained classifier looks at: correlation maps, its first filters, and its layers."""

from collections import defaultdict
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score
from torch import Tensor
from torch.nn import functional as F

from bcirobust.arrays import FloatArray
from bcirobust.chance import commonest_share
from bcirobust.decoders.classifier import Classifier
from bcirobust.imagery.trials import NormalisedTrials
from bcirobust.networks.network import Network

BANDS = {"theta": (4, 7), "alpha": (7, 13), "beta": (13, 31)}
PERTURBED_TRIALS = 2000
NOISE = 0.1
"""The amplitude perturbation's deviation, over the mean amplitude."""
PROBED_TRIALS = 480


def correlations(predict: Callable[[Tensor], Tensor], signals: FloatArray, seed: int) -> FloatArray:
    """Input-perturbation network-prediction correlations: (classes, channels, frequencies).

    The logits are centred over the classes first. What they share never reaches a prediction,
    so training leaves it arbitrary.
    """
    trials, generator = torch.as_tensor(signals), torch.Generator().manual_seed(seed)
    spectra, before = torch.fft.rfft(trials), predict(trials).cpu().float()
    amplitudes = spectra.abs()
    moments = []
    for _ in range(-(-PERTURBED_TRIALS // len(trials))):
        noise = NOISE * amplitudes.mean() * torch.randn(amplitudes.shape, generator=generator)
        noise = noise.maximum(-amplitudes)  # an amplitude below zero would turn the phase
        change = (
            predict(torch.fft.irfft(spectra + noise * spectra.sgn(), trials.shape[-1]))
            .cpu()
            .float()
            - before
        )
        change = change - change.mean(1, keepdim=True)
        noise, change = noise - noise.mean(0), change - change.mean(0)
        moments.append(
            (
                torch.einsum("nk,ncf->kcf", change, noise),
                change.square().sum(0),
                noise.square().sum(0),
            )
        )
    cross, of_change, of_noise = (torch.stack(terms).sum(0) for terms in zip(*moments, strict=True))
    return (cross / (of_change[:, None, None] * of_noise).sqrt().clamp_min(1e-30)).numpy()


def correlation_maps(
    predict: Callable[[Tensor], Tensor], trials: NormalisedTrials, seed: int
) -> pd.DataFrame:
    """The correlations, averaged over each band."""
    values = correlations(predict, trials.signals, seed)
    hertz = np.fft.rfftfreq(trials.signals.shape[2], 1 / trials.rate)
    rows = [
        (label, channel, band, float(values[k, c, (low <= hertz) & (hertz < high)].mean()))
        for (k, label), (c, channel) in product(
            enumerate(trials.classes), enumerate(trials.channels)
        )
        for band, (low, high) in BANDS.items()
    ]
    return pd.DataFrame(rows, columns=["class", "channel", "band", "correlation"])


@torch.no_grad()
def first_filters(network: Classifier, trials: NormalisedTrials) -> pd.DataFrame:
    """Each first-layer filter's frequency response and spatial pattern, the most telling first.

    A pattern is the covariance of the channels with the filter's output (Haufe et al. 2014), at
    the lag where that is largest. `separation` is the share of log power that class explains.
    """
    if not (isinstance(network, Network) and (architecture := network.blueprint.architecture)):
        return pd.DataFrame(columns=["filter", "separation", "hertz", "channel", "value"])
    kernels, signals = (
        architecture.first_layer(network.stock).cpu(),
        torch.as_tensor(trials.signals),
    )
    outputs = F.conv1d(signals, kernels)
    lagged = F.conv1d(signals.transpose(0, 1), outputs.transpose(0, 1)).transpose(0, 1)
    best_lags = lagged.norm(dim=1).argmax(1)
    power = pd.DataFrame(outputs.var(-1).clamp_min(1e-30).log().numpy())
    separations = (power.groupby(trials.labels).transform("mean").var() / power.var()).fillna(0)
    size = max(round(trials.rate), kernels.shape[-1])
    responses = torch.fft.rfft(kernels, size).norm(dim=1)
    hertz, frames = np.fft.rfftfreq(size, 1 / trials.rate), []
    for rank, index in enumerate(np.argsort(-separations.to_numpy()), start=1):
        pattern = lagged[index, :, best_lags[index]]
        for axis, values in (
            ({"hertz": hertz}, responses[index]),
            ({"channel": trials.channels}, pattern),
        ):
            relative = (values / values[values.abs().argmax()]).numpy()
            frames.append(
                pd.DataFrame(
                    {"filter": rank, "separation": separations[index], **axis, "value": relative}
                )
            )
    return pd.concat(frames, ignore_index=True)


def probes(network: Classifier, own: NormalisedTrials, everyone: NormalisedTrials) -> pd.DataFrame:
    """How well a cross-validated linear readout of each block tells the class, and the person.

    The class is read from the fold's own subject, the person from trials of all subjects.
    """
    rows = []
    for target, trials in (("class", own), ("subject", everyone)):
        trials = trials.take(np.unique(np.linspace(0, len(trials) - 1, PROBED_TRIALS).astype(int)))
        truth = trials.labels if target == "class" else trials.subjects
        counts = np.unique(truth, return_counts=True)[1]
        if len(counts) < 2 or counts.min() < 3:
            continue
        for depth, (layer, features) in enumerate(_summaries(network, trials).items()):
            readout = LinearDiscriminantAnalysis("lsqr", "auto")
            accuracy = cross_val_score(readout, features, truth, cv=3).mean()
            rows.append((target, depth, layer, accuracy, commonest_share(truth)))
    return pd.DataFrame(rows, columns=["target", "depth", "layer", "accuracy", "chance"])


@torch.no_grad()
def _summaries(network: Classifier, trials: NormalisedTrials) -> dict[str, FloatArray]:
    """Each map's mean and log variance over time, from the input to the logits."""

    def summary(maps: Tensor) -> Tensor:
        maps = maps.flatten(2)
        return torch.cat([maps.mean(2), (maps.var(2, correction=0) + 1e-12).log()], 1).cpu()

    signals, blocks = torch.as_tensor(trials.signals), defaultdict(list)
    if isinstance(network, Network) and (architecture := network.blueprint.architecture):
        for batch in signals.split(64):
            maps = batch.to(network.device)
            for name, layer in network.stock.eval().named_children():
                maps = layer(maps)
                if name in architecture.blocks:
                    blocks[name].append(summary(maps))
    layers = {
        "input": summary(signals),
        **{name: torch.cat(parts) for name, parts in blocks.items()},
        "output": network.logits(signals).cpu(),
    }
    return {name: values.numpy() for name, values in layers.items()}
