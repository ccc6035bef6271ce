"""Filters that look at the signal they are given and at nothing around it."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import signal

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError


@cache
def _butterworth(low: float, high: float, rate: float) -> FloatArray:
    if high >= rate / 2:
        raise InputError(
            f"`band` reaches {high:g} Hz, but a recording at {rate:g} Hz holds nothing from "
            f"{rate / 2:g} Hz up: lower the band"
        )
    return signal.butter(4, (low, high), "bandpass", fs=rate, output="sos")


def band_pass(signals: FloatArray, band: Sequence[float], rate: float) -> FloatArray:
    """Zero-phase fourth-order Butterworth filter along the last axis."""
    low, high = band
    sections = _butterworth(low, high, rate)
    if low >= 1:
        return signal.sosfiltfilt(sections, signals)
    # So slow a filter turns SciPy's short, odd padding into a drift that lasts for seconds.
    padding = min(signals.shape[-1] - 1, round(1 / low * rate))
    return signal.sosfiltfilt(sections, signals, padtype="even", padlen=padding)


def band_pass_matrix(n_samples: int, band: Sequence[float], rate: float) -> FloatArray:
    """The same filter as a product: `signals @ matrix`."""
    return np.ascontiguousarray(band_pass(np.eye(n_samples), band, rate))
