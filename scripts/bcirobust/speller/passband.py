"""The band that a speller's recordings fill, and their mains hum, from the training trials.

Both matter to the energy budget. Hum would count as signal. And above the recording's own
low-pass, a template would meet no EEG at all, and look far stronger than it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from bcirobust.arrays import FloatArray
from bcirobust.settings import Mains
from bcirobust.typical import is_usual

NOTCH_HZ = 2.0
"""Either side of a mains line."""
HUM_DB, HUM_IN_ONE_CHANNEL_DB = 6, 12
"""How far a line stands above its surroundings: over all channels, or in a single one."""
CLIFF_DB = 15
"""A fall within one octave, beyond that of 1/f², which only a filter makes."""
SHOULDER_DB = 3
SMOOTHING_HZ, LOWEST_CLIFF_HZ = 9, 20
HIGHEST_SHARE = 0.45
"""Of the rate, for a band that the rate cannot hold."""


@dataclass(frozen=True)
class Passband:
    band: tuple[float, float]
    notches: tuple[float, ...]

    @classmethod
    def of(
        cls,
        signals: Sequence[FloatArray],
        rate: float,
        band: Sequence[float],
        mains: Mains,
        trim_band: bool,
        flicker: Sequence[float] = (),
    ) -> Self:
        """`signals` are (channels, samples). The `flicker` frequencies always pass."""
        hertz, spectra = _spectra(signals, rate)
        power = np.median(spectra, axis=0)
        low, high = band
        if trim_band:
            end = min(_content_end(hertz, power), high if high < rate / 2 else HIGHEST_SHARE * rate)
            high = min(high, max(end, 2 * low, max(flicker, default=0) + 1))
        if mains == "auto":
            lines = [line for line in (50, 60) if _hums(hertz, power, line)]
            lines = [line for line in lines if not _is_evoked(hertz, spectra, line, flicker)]
        else:
            lines = [] if mains == "none" else [mains]
        # The band's edge is soft, so a strong line matters some way above it.
        reach = min(1.6 * high, rate / 2)
        notches = [
            float(harmonic)
            for line in lines
            for harmonic in np.arange(line, reach, line)
            if all(abs(harmonic - target) > NOTCH_HZ for target in flicker)
        ]
        return cls((float(low), float(high)), tuple(notches))


def _spectra(signals: Sequence[FloatArray], rate: float) -> tuple[FloatArray, FloatArray]:
    """Frequencies, and (trials, channels, frequencies) powers of the trials without an artefact."""
    length = min(round(rate), *(signal.shape[1] for signal in signals))
    spectra = np.array([scipy.signal.welch(signal, rate, nperseg=length)[1] for signal in signals])
    return np.fft.rfftfreq(length, 1 / rate), spectra[is_usual(spectra.sum(axis=(1, 2)))]


def _is_evoked(
    hertz: FloatArray, spectra: FloatArray, line: float, flicker: Sequence[float]
) -> bool:
    """Whether the line is a harmonic of half of the targets, and weaker than their flicker."""
    sources = [f for f in flicker if abs(line - f * round(line / f)) <= hertz[1]]
    if not sources or len(sources) < len(flicker) / 2:
        return False
    hum, *fundamentals = (
        spectra[..., np.abs(hertz - f).argmin()].sum(axis=1) for f in (line, *sources)
    )
    return bool(np.median(hum) < np.max(fundamentals))


def _hums(hertz: FloatArray, power: FloatArray, line: float) -> bool:
    """Against the louder side, since the spectrum may be falling steeply there."""
    distance, step = hertz - line, hertz[1]
    sides = [(2 * step < away) & (away <= 2 * step + 5) for away in (distance, -distance)]
    if line >= hertz[-1] or not any(side.any() for side in sides):
        return False
    peak = power[:, np.abs(distance).argmin()]
    surroundings = np.max([power[:, side].mean(axis=1) for side in sides if side.any()], axis=0)
    overall, single = peak.sum() / surroundings.sum(), np.max(peak / surroundings)
    return bool(overall > 10 ** (HUM_DB / 10) or single > 10 ** (HUM_IN_ONE_CHANNEL_DB / 10))


def _content_end(hertz: FloatArray, power: FloatArray) -> float:
    """The shoulder of the first cliff in the spectrum, in whole Hz; infinite if there is none."""
    is_clear = np.abs(hertz[:, None] - [50, 60, 100, 120]).min(axis=1) > 2 * hertz[1]
    decibels = 10 * np.log10(np.maximum(np.median(power, axis=0), np.finfo(float).tiny))
    width = round(SMOOTHING_HZ / hertz[1]) // 2 * 2 + 1
    without_lines = np.interp(hertz, hertz[is_clear], decibels[is_clear])
    level = scipy.ndimage.median_filter(without_lines, width, mode="nearest")
    level += 20 * np.log10(np.maximum(hertz, 1))
    for index in np.flatnonzero(hertz >= LOWEST_CLIFF_HZ):
        plateau = np.quantile(level[index // 2 : index], 0.8)
        if level[index] < plateau - CLIFF_DB:
            return float(
                np.floor(hertz[np.flatnonzero(level[:index] >= plateau - SHOULDER_DB)[-1]])
            )
    return np.inf
