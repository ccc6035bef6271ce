"""Building blocks of the fast forward passes.

Unless a network says otherwise, feature maps are (batch, maps, 1, time) in channels-last memory,
the layout in which the convolution libraries need no copies.
"""

import math
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bcirobust.arrays import FloatArray

# Constructor arguments that Shallow and Deep4 share.
COMBINED_SIZES = frozenset(
    {
        "n_filters_time",
        "n_filters_spat",
        "filter_time_length",
        "pool_time_length",
        "pool_time_stride",
    }
)


def as_maps(signals: Tensor) -> Tensor:
    """(batch, channels, time) as feature maps."""
    return signals.mT.contiguous().unsqueeze(1).permute(0, 3, 1, 2)


def along_time(sizes: int | tuple[int, ...]) -> int:
    """A layer's kernel size, stride or dilation in time; on its other axis each of them is 1."""
    return sizes if isinstance(sizes, int) else int(max(sizes))


def combined_kernel(net: Any) -> Tensor:
    """The temporal and spatial filters of Shallow or Deep4 as one: (filters, channels, taps)."""
    temporal, spatial = net.conv_time_spat.conv_time, net.conv_time_spat.conv_spat
    return torch.einsum("oic,it->oct", spatial.weight[:, :, 0], temporal.weight[:, 0, :, 0])


def temporal_spatial(net: Any, signals: Tensor) -> Tensor:
    """The first convolution and batch norm of Shallow or Deep4, with electrodes as input maps."""
    temporal, spatial = net.conv_time_spat.conv_time, net.conv_time_spat.conv_spat
    maps = F.conv2d(as_maps(signals), combined_kernel(net).unsqueeze(2))
    return normalise(net.bnorm, maps, spatial.weight.sum((2, 3)) @ temporal.bias)


def normalise(norm: Any, maps: Tensor, bias: Tensor) -> Tensor:
    """`norm(maps + bias)`, without the pass over the maps that adding the bias would take."""
    if not norm.training:
        return norm(maps + bias[:, None, None])
    # Batch statistics cancel the bias: only the running mean sees it, and its gradient is zero.
    with torch.no_grad():
        norm.running_mean.add_(bias, alpha=norm.momentum / (1 - norm.momentum))
        norm.num_batches_tracked.add_(1)
    shift = norm.bias + 0 * bias
    return F.batch_norm(
        maps, norm.running_mean, norm.running_var, norm.weight, shift, True, norm.momentum, norm.eps
    )


def elu(maps: Tensor) -> Tensor:
    """ELU through `exp2`, which is far faster than torch's `expm1` and gives the slope too."""
    return _Elu.apply(maps)[0]


class _Elu(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(maps: Tensor) -> tuple[Tensor, Tensor]:
        slope = maps.clamp_max(0).mul_(math.log2(math.e)).exp2_()
        return (slope - 1).clamp_min_(maps), slope

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: tuple[Tensor, Tensor]) -> None:
        ctx.set_materialize_grads(False)
        ctx.mark_non_differentiable(output[1])
        ctx.save_for_backward(output[1])

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        return gradients[0] * ctx.saved_tensors[0]


def average_pool(maps: Tensor, size: int, stride: int) -> Tensor:
    """Means over time; a long window is taken as a mean of short means."""
    if stride > 1:
        block = math.gcd(size, stride)
        return _box(_box(maps, block, stride=block), size // block, stride=stride // block)
    block = max(f for f in range(1, math.isqrt(size) + 1) if size % f == 0) if size > 16 else 1
    return _MovingMean.apply(maps, block, size // block)


class _MovingMean(torch.autograd.Function):
    """A box filter is its own transpose, so the gradient takes the fast forward kernel too."""

    generate_vmap_rule = True

    @staticmethod
    def forward(maps: Tensor, block: int, n_blocks: int) -> Tensor:
        return _box(_box(maps, block), n_blocks, dilation=block)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, int, int], output: Tensor) -> None:
        _, ctx.block, ctx.n_blocks = inputs

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        padded = F.pad(gradients[0], 2 * [ctx.block * ctx.n_blocks - 1])
        return _MovingMean.forward(padded, ctx.block, ctx.n_blocks), None, None


def _box(maps: Tensor, size: int, stride: int = 1, dilation: int = 1) -> Tensor:
    if size == stride == 1:
        return maps
    kernel = torch.full((maps.shape[1], 1, 1, size), 1 / size, dtype=maps.dtype, device=maps.device)
    return F.conv2d(maps, kernel, stride=(1, stride), dilation=(1, dilation), groups=len(kernel))


def dropout(layer: nn.Dropout, maps: Tensor) -> Tensor:
    """Dropout from one random byte a value, where the probability is a whole number of 256ths."""
    dropped = layer.p * 256
    if not layer.training or dropped == 0 or dropped % 1:
        return layer(maps)
    batch, n_maps, _, time = maps.shape
    int64 = torch.iinfo(torch.int64)
    words = torch.randint(int64.min, int64.max, (maps.numel() // 8 + 1,), device=maps.device)
    octets = words.view(torch.uint8)[: maps.numel()].view(batch, 1, time, n_maps)
    last = int(dropped) - 1
    keep = octets.clamp(last, last + 1).sub_(last)  # as `octets > last`, which converts slowly
    return maps * keep.to(maps.dtype).div_(1 - layer.p).permute(0, 3, 1, 2)


def mean_over_crops(classifier: nn.Conv2d, maps: Tensor) -> Tensor:
    """The classifier's output averaged over crops: two linear steps as one product."""
    kernel = classifier.weight.flatten(2)  # (classes, maps, taps)
    reach = _reach(maps.shape[-1], kernel.shape[-1], along_time(classifier.dilation))
    weights = (kernel.new_tensor(reach) @ kernel.mT).flatten(1)
    return F.linear(maps.permute(0, 2, 3, 1).flatten(1), weights, classifier.bias)


@cache
def _reach(time: int, n_taps: int, dilation: int) -> FloatArray:
    """(time, taps): the share of the crops in which a tap meets a sample."""
    n_crops = time - (n_taps - 1) * dilation
    lag = np.arange(time)[:, None] - np.arange(n_taps) * dilation
    return ((lag >= 0) & (lag < n_crops)) / n_crops
