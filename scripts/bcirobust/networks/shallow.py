"""ShallowFBCSPNet's forward pass, from the braindecode module's own parameters."""

from typing import Any

from torch import Tensor

from bcirobust.networks import layers
from bcirobust.networks.architecture import Architecture


def forward(net: Any, signals: Tensor) -> Tensor:
    """(batch, channels, time) to class logits, averaged over crops."""
    maps = layers.temporal_spatial(net, signals)
    size, stride = layers.along_time(net.pool.kernel_size), layers.along_time(net.pool.stride)
    power = layers.average_pool(maps * maps, size, stride)
    features = layers.dropout(net.drop, net.pool_nonlin_exp(power))
    return layers.mean_over_crops(net.final_layer.conv_classifier, features)


ARCHITECTURE = Architecture(
    class_name="ShallowFBCSPNet",
    forward=forward,
    sizes=layers.COMBINED_SIZES,
    first_layer=layers.combined_kernel,
    blocks=("bnorm", "pool_nonlin_exp"),
)
