"""A spherical head: dipoles inside, electrodes on it, and a 1/f background."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.fft import next_fast_len
from scipy.spatial.transform import Rotation

from bcirobust.arrays import FloatArray
from bcirobust.channels import positions

N_BACKGROUND = 48
BACKGROUND_MICROVOLTS = 10.0


def _direction(name: str) -> FloatArray:
    return positions()[name] / np.linalg.norm(positions()[name])


@dataclass(frozen=True)
class Head:
    """One person under one cap, on the unit sphere."""

    electrodes: FloatArray
    gains: FloatArray
    background: FloatArray
    """(channels, sources): how the background sources reach the electrodes."""

    @classmethod
    def draw(cls, channels: Sequence[str], rng: np.random.Generator) -> Self:
        """The cap sits a few degrees off, and each electrode has its own contact."""
        tilt = Rotation.from_rotvec(rng.normal(0, 3, 3), degrees=True)
        electrodes = tilt.apply([_direction(name) for name in channels])
        gains = rng.lognormal(0, 0.15, len(channels))
        places = rng.normal(size=(N_BACKGROUND, 3))
        places[:, 2] = np.abs(places[:, 2])
        places *= (rng.uniform(0.3, 0.7, N_BACKGROUND) / np.linalg.norm(places, axis=1))[:, None]
        fields = np.array([potential(electrodes, place, rng.normal(size=3)) for place in places]).T
        fields *= BACKGROUND_MICROVOLTS / np.sqrt((fields**2).sum(axis=1).mean())
        return cls(electrodes, gains, gains[:, None] * fields)

    def source(self, under: str, rng: np.random.Generator, spread: float = 0.08) -> FloatArray:
        """The scalp pattern, with a peak near 1, of a dipole roughly below an electrode."""
        place = _direction(under) + rng.normal(0, spread, 3)
        place *= rng.uniform(0.55, 0.7) / np.linalg.norm(place)
        pattern = potential(self.electrodes, place, place + rng.normal(0, 2 * spread, 3))
        return self.gains * pattern / np.abs(pattern).max()

    def noise(
        self, n_samples: int, rate: float, sensor: float, rng: np.random.Generator
    ) -> FloatArray:
        """Spatially correlated 1/f background and white noise of deviation `sensor`, in µV."""
        sources = coloured(N_BACKGROUND, n_samples, rate, lambda f: 1 / np.sqrt(f + 1), rng)
        return self.background @ sources + rng.normal(0, sensor, (len(self.gains), n_samples))


def potential(electrodes: FloatArray, place: FloatArray, moment: FloatArray) -> FloatArray:
    """A current dipole's potential on the surface of a homogeneous unit sphere."""
    offsets = electrodes - place
    distances = np.linalg.norm(offsets, axis=1, keepdims=True)
    along = (electrodes * offsets).sum(axis=1, keepdims=True)
    boundary = (electrodes * distances + offsets) / (distances * (distances + along))
    return (2 * offsets / distances**3 + boundary) @ moment


def coloured(
    n_signals: int,
    n_samples: int,
    rate: float,
    amplitude: Callable[[FloatArray], FloatArray],
    rng: np.random.Generator,
) -> FloatArray:
    """Gaussian signals of unit variance with the given amplitude spectrum."""
    size = next_fast_len(n_samples, real=True)
    gains = amplitude(np.fft.rfftfreq(size, 1 / rate))
    spectra = rng.normal(size=(n_signals, len(gains), 2)).view(complex)[..., 0] * gains
    signals = np.fft.irfft(spectra, size)[:, :n_samples]
    return signals / signals.std()


def rhythm(centre: float, n_samples: int, rate: float, rng: np.random.Generator) -> FloatArray:
    """A narrow-band oscillation of unit variance."""
    return coloured(1, n_samples, rate, lambda f: np.exp(-((10 * (f / centre - 1)) ** 2) / 2), rng)[
        0
    ]
