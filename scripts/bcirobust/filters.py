"""Filters that look at the signal they are given and at nothing around it."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import scipy  # its `signal` takes half a second to load, and does so on first use

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError


@cache
def _butterworth(low: float, high: float, rate: float) -> FloatArray:
    if high >= rate / 2:
        raise InputError(
            f"`band` reaches {high:g} Hz, but a recording at {rate:g} Hz holds nothing from "
            f"{rate / 2:g} Hz up: lower the band"
        )
    return scipy.signal.butter(4, (low, high), "bandpass", fs=rate, output="sos")


def band_pass(signals: FloatArray, band: Sequence[float], rate: float) -> FloatArray:
    """Zero-phase fourth-order Butterworth filter along the last axis, with SciPy's padding."""
    return scipy.signal.sosfiltfilt(_butterworth(band[0], band[1], rate), signals)


def slow_band_pass(signals: FloatArray, band: Sequence[float], rate: float) -> FloatArray:
    """The same with long, mirrored padding. SciPy's makes so slow a filter drift for seconds."""
    padding = min(signals.shape[-1] - 1, round(rate / band[0]))
    sections = _butterworth(band[0], band[1], rate)
    return scipy.signal.sosfiltfilt(sections, signals, padtype="even", padlen=padding)


def band_pass_matrix(n_samples: int, band: Sequence[float], rate: float) -> FloatArray:
    """The same filter as a product: `signals @ matrix`."""
    return np.ascontiguousarray(band_pass(np.eye(n_samples), band, rate))
