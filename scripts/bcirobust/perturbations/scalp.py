"""How a source, or a shift of the cap, shows at each electrode."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from bcirobust.arrays import FloatArray
from bcirobust.channels import positions

EYES = np.array([[-0.032, 0.075, -0.025], [0.032, 0.075, -0.025]])
"""In metres, on the head of `channels.positions`: x to the right, y to the front, z up."""
MUSCLE_REACH = 0.04
"""In metres: where a muscle's share has fallen to 0.6."""
_STANDS_AT = {
    "T3": "T7",
    "T4": "T8",
    "T5": "P7",
    "T6": "P8",
    "A1": "T9",
    "A2": "T10",
    "M1": "TP9",
    "M2": "TP10",
}
"""The older names, and the nearest places to the ears and mastoids."""


def has_place(channel: str) -> bool:
    return _STANDS_AT.get(channel, channel) in positions()


def places(channels: Sequence[str]) -> FloatArray:
    return np.array([positions()[_STANDS_AT.get(name, name)] for name in channels])


def eye_pattern(channels: Sequence[str], sideways: bool) -> FloatArray:
    """Two dipoles at the eyes, turned up or to the right. It is 1 at Fp1, or sideways at F8."""
    offsets = places([*channels, "F8" if sideways else "Fp1"])[:, None] - EYES
    direction = np.array([1, 0, 0] if sideways else [0, 0.5, 1])
    potentials = (offsets @ direction / np.linalg.norm(offsets, axis=2) ** 3).sum(axis=1)
    return potentials[:-1] / potentials[-1]


def muscle_patterns(channels: Sequence[str]) -> FloatArray:
    """(muscles, channels): one beneath each electrode of the cap's lowest quarter, and 1 there."""
    own = places(channels)
    edge = own[own[:, 2] <= np.quantile(own[:, 2], 0.25) + 1e-3]
    distances = np.linalg.norm(edge[:, None] - own, axis=2)
    return np.exp(-0.5 * (distances / MUSCLE_REACH) ** 2)


def shifted_cap(channels: Sequence[str], metres: float, heading: float) -> FloatArray:
    """(channels, channels): the signal at the places of a cap whose top has slid so far.

    The spline's own smoothing is taken out, so that no shift changes nothing.
    """
    own = places(channels)
    axis = np.array([-np.sin(heading), np.cos(heading), 0])
    moved = Rotation.from_rotvec(axis * metres / np.linalg.norm(own[0])).apply(own)
    return np.eye(len(own)) + _spline(channels, moved) - _spline(channels, own)


def _spline(channels: Sequence[str], targets: FloatArray) -> FloatArray:
    import mne

    def montage(points: FloatArray) -> mne.channels.DigMontage:
        named = dict(zip(channels, points, strict=True))
        return mne.channels.make_dig_montage(named, coord_frame="head")

    with mne.use_log_level("error"):
        impulses = mne.io.RawArray(np.eye(len(channels)), mne.create_info(list(channels), 1, "eeg"))
        impulses.set_montage(montage(places(channels)))
        return impulses.interpolate_to(
            montage(targets), (0, 0, 0), method="spline", reg=1e-5
        ).get_data()
