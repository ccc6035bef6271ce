"""EEGNet's forward pass, from the braindecode module's own parameters.

The temporal filters, the first batch norm and the spatial filters are all linear. Here the
spatial filters go first, so that 16 signals are filtered in time and not 8 for every electrode.

Maps are upright: (1, maps, time, batch), in channels-last memory. That is one plain transpose away
from the filtered signals, and the only shape in which long filters for single maps are fast.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bcirobust.networks import layers
from bcirobust.networks.architecture import Architecture
from bcirobust.networks.spectra import fft_size, filtered


def forward(net: Any, signals: Tensor) -> Tensor:
    """(batch, channels, time) to class logits, averaged over crops."""
    maps, bias = _spatial_temporal(net, signals)
    maps = _by_sample(lambda rows: layers.normalise(net.bnorm_1, rows, bias), maps)
    maps = _activate_and_pool(net.pool_1, net.drop_1, maps)
    maps = _pointwise(net.conv_separable_point, _depthwise(net.conv_separable_depth, maps))
    maps = _activate_and_pool(net.pool_2, net.drop_2, _by_sample(net.bnorm_2, maps))
    return layers.mean_over_crops(net.final_layer.conv_classifier, _by_trial(maps))


def first_layer(net: Any) -> Tensor:
    taps = net.conv_temporal.weight[:, 0].repeat_interleave(net.D, 0)
    return net.conv_spatial.weight[:, 0] * taps


def _by_trial(maps: Tensor) -> Tensor:
    """(batch, maps, 1, time), as in the other networks."""
    return maps.permute(3, 1, 0, 2)


def _upright(by_trial: Tensor) -> Tensor:
    return by_trial.permute(2, 1, 3, 0)


def _maps_last(maps: Tensor) -> Tensor:
    """(1, time, batch, maps), which is their order in memory."""
    return maps.permute(0, 2, 3, 1)


def _maps_first(maps_last: Tensor) -> Tensor:
    return maps_last.permute(0, 3, 1, 2)


def _by_sample(norm: Callable[[Tensor], Tensor], maps: Tensor) -> Tensor:
    """A batch norm on (samples, maps, 1, 1). With a first axis of one, torch can mistake the
    layout and give a wrong gradient."""
    samples = _maps_last(maps)
    return _maps_first(norm(samples.reshape(-1, maps.shape[1], 1, 1)).view(samples.shape))


def _activate_and_pool(pool: nn.AvgPool2d, drop: nn.Dropout, maps: Tensor) -> Tensor:
    size, stride = layers.along_time(pool.kernel_size), layers.along_time(pool.stride)
    box = maps.new_full((maps.shape[1], 1, size, 1), 1 / size)
    pooled = F.conv2d(layers.elu(maps), box, stride=(stride, 1), groups=len(box))
    return _upright(layers.dropout(drop, _by_trial(pooled)))


def _depthwise(layer: Any, maps: Tensor) -> Tensor:
    """A dilation is slow, so the signals that it interleaves go side by side, like trials."""
    kernel, step = layer.weight.mT, layers.along_time(layer.dilation)
    _, n_maps, time, batch = maps.shape
    padding = layers.along_time(layer.padding)
    if step == 1:
        return F.conv2d(maps, kernel, padding=(padding, 0), groups=n_maps)
    length = time + 2 * padding - step * (kernel.shape[2] - 1)
    to_whole_steps = -length % step
    padded = F.pad(_maps_last(maps), (0, 0, 0, 0, padding, padding + to_whole_steps))
    side_by_side = _maps_first(padded.view(1, -1, step * batch, n_maps))
    convolved = _maps_last(F.conv2d(side_by_side, kernel, groups=n_maps))
    return _maps_first(convolved.reshape(1, -1, batch, n_maps)[:, :length])


def _pointwise(layer: nn.Conv2d, maps: Tensor) -> Tensor:
    return _maps_first(F.linear(_maps_last(maps), layer.weight.flatten(1)))


def _spatial_temporal(net: Any, signals: Tensor) -> tuple[Tensor, Tensor]:
    """The first three layers: the maps and their bias. The temporal filters act on spectra."""
    taps, spatial = net.conv_temporal.weight[:, 0, 0], net.conv_spatial.weight[:, 0, :, 0]
    n_taps, padding, norm = taps.shape[1], net.conv_temporal.padding[1], net.bnorm_temporal
    time, size = signals.shape[-1] + 2 * padding - n_taps + 1, fft_size(signals.shape[-1] + n_taps)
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
    bias = shift.repeat_interleave(net.D) * spatial.sum(1)
    maps = filtered(sources, taps.flip(1), n_taps - 1 - padding, time)
    return _maps_first(maps.unsqueeze(0)), bias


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
        norm.running_mean.add_(mean - norm.running_mean, alpha=norm.momentum)
        unbiased = variance * (count / (count - 1))
        norm.running_var.add_(unbiased - norm.running_var, alpha=norm.momentum)
        norm.num_batches_tracked.add_(1)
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
    edges = F.pad(rows[:, :beyond], (zeros, 0)), F.pad(rows[:, -beyond:], (0, zeros))
    for edge in edges if beyond else ():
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
