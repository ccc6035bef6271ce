"""Deep4Net's forward pass, from the braindecode module's own parameters."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from bcirobust.networks import layers
from bcirobust.networks.architecture import Architecture

FEW_SAMPLES = 16


def forward(net: Any, signals: Tensor) -> Tensor:
    """(batch, channels, time) to class logits, averaged over crops."""
    maps = layers.temporal_spatial(net, signals)
    maps = _pool_and_activate(net.pool, maps)
    for block in (2, 3, 4):
        drop, conv, norm, pool = (
            getattr(net, f"{name}_{block}") for name in ("drop", "conv", "bnorm", "pool")
        )
        maps = _pool_and_activate(pool, norm(_convolved(conv, layers.dropout(drop, maps))))
    return layers.mean_over_crops(net.final_layer.conv_classifier, maps)


def _convolved(conv: Any, maps: Tensor) -> Tensor:
    """A convolution is fast along a long last axis, so a few samples swap places with the batch."""
    dilation = layers.along_time(conv.dilation)
    if maps.shape[-1] > FEW_SAMPLES:
        return F.conv2d(maps, conv.weight.mT, dilation=(1, dilation))
    upright = maps.permute(2, 3, 0, 1).contiguous().permute(0, 3, 1, 2)
    convolved = F.conv2d(upright, conv.weight, dilation=(dilation, 1))
    return convolved.permute(3, 0, 2, 1).contiguous().permute(0, 3, 1, 2)


def _pool_and_activate(pool: nn.MaxPool2d, maps: Tensor) -> Tensor:
    """ELU is increasing, so it can follow the maximum, where it has fewer values to work on."""
    size, stride, dilation = (
        (1, layers.along_time(sizes)) for sizes in (pool.kernel_size, pool.stride, pool.dilation)
    )
    return layers.elu(F.max_pool2d(maps, size, stride, dilation=dilation))


ARCHITECTURE = Architecture(
    class_name="Deep4Net",
    forward=forward,
    sizes=layers.COMBINED_SIZES
    | {f"{size}_{block}" for size in ("n_filters", "filter_length") for block in (2, 3, 4)},
    first_layer=layers.combined_kernel,
    blocks=("pool", "pool_2", "pool_3", "pool_4"),
)
