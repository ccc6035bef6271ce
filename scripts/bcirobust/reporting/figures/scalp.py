"""One value per channel: a scalp map where the electrodes are known and many enough, else bars."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from numpy.typing import ArrayLike

from bcirobust.channels import positions

FEWEST_FOR_A_MAP = 8
COLOUR_MAP = "RdBu_r"


def draw(axes: Axes, channels: Sequence[str], values: ArrayLike, limit: float) -> ScalarMappable:
    """From blue at −limit to red at +limit. Returns what a colour bar needs."""
    scale = ScalarMappable(Normalize(-(limit or 1), limit or 1), colormaps[COLOUR_MAP])
    heights = np.asarray(values, float)
    if len(channels) >= FEWEST_FOR_A_MAP and all(name in positions() for name in channels):
        _map(axes, channels, heights, scale)
    else:
        axes.bar(
            range(len(channels)),
            heights,
            color=scale.to_rgba(heights),
            edgecolor="k",
            linewidth=0.4,
        )
        axes.axhline(0, color="k", linewidth=0.5)
        size = float(np.clip(60 / len(channels), 2, 7))
        axes.set_xticks(
            range(len(channels)), channels, fontsize=size, rotation=90 * (len(channels) > 3)
        )
        axes.set(ylim=(1.05 * scale.norm.vmin, 1.05 * scale.norm.vmax), yticks=[])  # type: ignore[operator]
    return scale


def _map(axes: Axes, channels: Sequence[str], values: Any, scale: ScalarMappable) -> None:
    from mne.viz import plot_topomap

    x, y, z = np.array([positions()[name] for name in channels]).T
    # Azimuthal equidistant, with the head's outline a little below the 10-20 system's outer ring.
    radius, azimuth = np.arctan2(np.hypot(x, y), z) / np.radians(78), np.arctan2(y, x)
    places = 0.1 * radius[:, None] * np.c_[np.cos(azimuth), np.sin(azimuth)]
    limits = scale.norm.vmin, scale.norm.vmax
    plot_topomap(
        values,
        places,
        axes=axes,
        cmap=COLOUR_MAP,
        vlim=limits,
        sphere=0.1,
        extrapolate="local",
        contours=0,
        show=False,
    )
