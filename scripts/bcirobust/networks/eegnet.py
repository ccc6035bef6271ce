"""EEGNet's forward pass, from the braindecode module's own parameters.

The temporal filters, the first batch norm and the spatial filters are all linear. Here the
spatial filters go first, so that 16 signals are filtered in time and not 8 for every electrode.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bcirobust.networks import layers
from bcirobust.networks.architecture import Architecture


def forward(net: Any, signals: Tensor) -> Tensor:
    """(batch, channels, time) to class logits, averaged over crops."""
    maps = layers.normalise(net.bnorm_1, *_spatial_temporal(net, signals))
    maps = _activate_and_pool(net.pool_1, net.drop_1, maps)
    depthwise = net.conv_separable_depth
    dilation = (1, layers.along_time(depthwise.dilation))
    maps = F.conv2d(maps, separable_kernel(net), padding=depthwise.padding, dilation=dilation)
    maps = _activate_and_pool(net.pool_2, net.drop_2, net.bnorm_2(maps))
    return layers.mean_over_crops(net.final_layer.conv_classifier, maps)


def separable_kernel(net: Any) -> Tensor:
    """The depthwise and pointwise convolutions as one: (maps, maps, 1, taps)."""
    return net.conv_separable_point.weight * net.conv_separable_depth.weight.transpose(0, 1)


def first_layer(net: Any) -> Tensor:
    taps = net.conv_temporal.weight[:, 0].repeat_interleave(net.D, 0)
    return net.conv_spatial.weight[:, 0] * taps


def _activate_and_pool(pool: nn.AvgPool2d, drop: nn.Dropout, maps: Tensor) -> Tensor:
    size, stride = layers.along_time(pool.kernel_size), layers.along_time(pool.stride)
    return layers.dropout(drop, layers.average_pool(layers.elu(maps), size, stride))


def _spatial_temporal(net: Any, signals: Tensor) -> tuple[Tensor, Tensor]:
    """The first three layers: the maps and their bias. The temporal filters act on spectra."""
    taps, spatial = net.conv_temporal.weight[:, 0, 0], net.conv_spatial.weight[:, 0, :, 0]
    n_taps, padding, norm = taps.shape[1], net.conv_temporal.padding[1], net.bnorm_temporal
    time, size = signals.shape[-1] + 2 * padding - n_taps + 1, _fft_size(signals.shape[-1] + n_taps)
    mixing, mean, variance = (
        spatial.expand(len(signals), -1, -1),
        norm.running_mean,
        norm.running_var,
    )
    if norm.training:  # the statistics need the electrodes' spectra, so those are mixed
        spectra = torch.view_as_real(torch.fft.rfft(signals, size))
        sources = torch.view_as_complex((mixing @ spectra.flatten(2)).unflatten(2, (-1, 2)))
        mean, variance = _batch_statistics(norm, signals, spectra, taps, padding)
    else:
        sources = torch.fft.rfft(mixing @ signals, size)
    gain = norm.weight * torch.rsqrt(variance + norm.eps)
    shift, taps = norm.bias - gain * mean, (taps * gain[:, None]).repeat_interleave(net.D, 0)
    response = torch.fft.rfft(taps.flip(1), size, norm="forward")
    filtered = torch.fft.irfft(sources * response, norm="forward")
    start = n_taps - 1 - padding
    bias = shift.repeat_interleave(net.D) * spatial.sum(1)
    return layers.as_maps(filtered[..., start : start + time]), bias


def _fft_size(least: int) -> int:
    """The shortest length of at least `least` that is a small factor times a power of two."""
    return min(factor << (least // factor).bit_length() for factor in (1, 3, 5, 9))


def _batch_statistics(
    norm: Any, signals: Tensor, spectra: Tensor, taps: Tensor, padding: int
) -> tuple[Tensor, Tensor]:
    """Mean and variance in the first batch norm, whose input is never formed."""
    rows, power = signals.flatten(0, 1), spectra.square().sum((0, 1)).sum(-1)
    count = len(rows) * (rows.shape[1] + 2 * padding - taps.shape[1] + 1)
    sums, products = _lag_moments(rows, power, taps.shape[1], padding)
    mean = taps @ sums / count
    variance = ((taps @ products) * taps).sum(1) / count - mean**2
    with torch.no_grad():
        norm.running_mean += norm.momentum * (mean - norm.running_mean)
        norm.running_var += norm.momentum * (variance * count / (count - 1) - norm.running_var)
        norm.num_batches_tracked += 1
    return mean, variance


def _lag_moments(rows: Tensor, power: Tensor, n_taps: int, padding: int) -> tuple[Tensor, Tensor]:
    """Sum of the windows that a padded convolution sees, and of their outer products.

    Over all windows that touch a row these are its sum and its autocorrelation, whose spectrum is
    `power`. The windows that reach further out than the padding are then taken away.
    """
    lags = torch.arange(n_taps, device=rows.device)
    products = torch.fft.irfft(power)[(lags[:, None] - lags).abs()]
    sums = rows.sum().expand(n_taps)
    beyond, zeros = n_taps - 1 - padding, n_taps - 1
    for edge in (F.pad(rows[:, :beyond], (zeros, 0)), F.pad(rows[:, -beyond:], (0, zeros))):
        sums = sums - edge.sum(0).unfold(0, n_taps, 1).sum(0)
        outer = (edge.T @ edge).unfold(0, n_taps, 1).unfold(1, n_taps, 1)
        products = products - outer.diagonal().sum(-1)
    return sums, products


ARCHITECTURE = Architecture(
    class_name="EEGNet",
    forward=forward,
    sizes=frozenset(
        {"F1", "D", "F2", "kernel_length", "depthwise_kernel_length", "batch_norm_momentum"}
        | {"pool1_kernel_size", "pool2_kernel_size"}
    ),
    first_layer=first_layer,
    blocks=("pool_1", "pool_2"),
)
