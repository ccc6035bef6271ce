"""Filters that look at the signal they are given and at nothing around it."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import scipy  # its `signal` takes half a second to load, and does so on first use

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError


@cache
def _butterworth(low: float, high: float, rate: float, order: int = 4) -> FloatArray:
    if high >= rate / 2:
        raise InputError(
            f"`band` reaches {high:g} Hz, but a recording at {rate:g} Hz holds nothing from "
            f"{rate / 2:g} Hz up: lower the band"
        )
    return scipy.signal.butter(order, (low, high), "bandpass", fs=rate, output="sos")


def band_pass(signals: FloatArray, band: Sequence[float], rate: float) -> FloatArray:
    """Zero-phase fourth-order Butterworth filter along the last axis, with SciPy's padding."""
    return scipy.signal.sosfiltfilt(_butterworth(band[0], band[1], rate), signals)


def slow_band_pass(signals: FloatArray, band: Sequence[float], rate: float) -> FloatArray:
    """The same with long, mirrored padding. SciPy's makes so slow a filter drift for seconds."""
    padding = min(signals.shape[-1] - 1, round(rate / band[0]))
    sections = _butterworth(band[0], band[1], rate)
    return scipy.signal.sosfiltfilt(sections, signals, padtype="even", padlen=padding)


def causal_band_pass(signals: FloatArray, band: Sequence[float], rate: float) -> FloatArray:
    """Zhang et al.'s P300 filter: fifth-order Butterworth, forwards only, starting from rest."""
    return scipy.signal.sosfilt(_butterworth(band[0], band[1], rate, 5), signals)


def notch(signals: FloatArray, lines: Sequence[float], width: float, rate: float) -> FloatArray:
    """Zero-phase notches of a `width` in Hz, for signals much longer than its inverse."""
    for line in lines:
        signals = scipy.signal.filtfilt(*scipy.signal.iirnotch(line, line / width, rate), signals)
    return signals


def band_pass_matrix(
    n_samples: int, band: Sequence[float], rate: float, lines: Sequence[float] = ()
) -> FloatArray:
    """`band_pass` as a product, `signals @ matrix`, with the `lines` taken out first.

    A notch would ring through so short a window. So each line is fitted and subtracted, as a
    sinusoid whose amplitude and phase may drift.
    """
    time, kept = np.arange(n_samples) / rate, np.eye(n_samples)
    if len(lines):
        phases = 2 * np.pi * np.outer(time, lines)
        waves = np.c_[np.sin(phases), np.cos(phases)]
        hum = np.linalg.qr(np.c_[waves, waves * time[:, None], waves * time[:, None] ** 2]).Q
        kept -= hum @ hum.T
    return np.ascontiguousarray(band_pass(kept, band, rate))
