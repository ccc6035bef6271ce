"""What the workflow knows about a network beyond its braindecode class."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor


@dataclass(frozen=True)
class Architecture:
    class_name: str
    forward: Callable[[Any, Tensor], Tensor]
    """The stock module's function, averaged over crops, from its own parameters."""
    sizes: frozenset[str]
    """The constructor's arguments that `forward` supports; any other selects the stock pass."""
    first_layer: Callable[[Any], Tensor]
    """The spatio-temporal filters that meet the signal: (filters, channels, taps)."""
    blocks: tuple[str, ...]
    """The stock modules whose outputs end a block."""
