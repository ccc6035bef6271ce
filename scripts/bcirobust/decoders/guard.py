"""The guard: finds the channels that have failed in a trial, and repairs them from the others.

On a head, each channel shares most of its signal with the rest. One that has far more signal of its
own than in training has failed, and what the others foretell takes its place. A changed gain, or an
artefact that spreads over the cap, is shared, so a decoder keeps what those channels still tell.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy
import torch

from bcirobust.arrays import BoolArray, FloatArray
from bcirobust.channels import rows_of
from bcirobust.filters import band_pass
from bcirobust.recordings.trials import Recorded

LOWEST_HZ = 1.0
"""Drift below this is each electrode's own."""
SHRINKAGE, ROUNDING = 1e-3, 1e-9
DEAD = 1e-3
"""A channel's share of its usual power, relative to the others."""
LEAST_LIMIT, LIMIT_MARGIN, USUAL_QUANTILE = 6.0, 2.0, 0.98
SHARE_ODDS, NOTHING_SHARED = 3.0, 0.95
"""The odds of a failed channel's own share have grown so many times, or that share is so large."""
N_FREQUENCIES = 129
_ARRAYS = ("covariance", "limits", "spectrum")


@dataclass(frozen=True)
class View:
    """How the guard looks at a trial."""

    channels: tuple[str, ...]
    band: tuple[float, float]
    is_averaged: bool
    """Whether the reference is the average, which spreads a fault over all channels. The guard then
    works with the median as the reference."""

    @property
    def hertz(self) -> FloatArray:
        return np.linspace(0, 2 * self.band[1], N_FREQUENCIES)

    def spectrum(self, residuals: FloatArray, rate: float) -> FloatArray:
        length = min(round(rate), residuals.shape[1])
        hertz, power = scipy.signal.welch(residuals / _deviations(residuals), rate, nperseg=length)
        return np.sqrt(np.interp(self.hertz, hertz, power.mean(axis=0), right=0))

    def referenced(self, signal: FloatArray) -> FloatArray:
        if not self.is_averaged:
            return signal
        return signal - np.median(signal - signal.mean(axis=1, keepdims=True), axis=0)

    def passed(self, signal: FloatArray, rate: float) -> FloatArray:
        return band_pass(signal - signal.mean(axis=1, keepdims=True), self.band, rate)

    def of_all(self, people: Sequence[Recorded]) -> Iterator[tuple[FloatArray, float]]:
        for trials in people:
            rows = rows_of(self.channels, trials.channels)
            for trial in range(len(trials)):
                signal = trials.signals[trial, rows, trials.span(trial)].astype(float)
                yield self.passed(self.referenced(signal), trials.rate), trials.rate


@dataclass(frozen=True)
class Guard:
    view: View
    covariance: FloatArray
    """Of the band-passed channels, with a mean variance of 1."""
    limits: FloatArray
    """For each channel, the highest `_excess` at which it is sound."""
    spectrum: FloatArray
    """The amplitudes of what cannot be foretold, from 0 Hz to twice the band's end."""
    restores_variance: bool = True
    """Whether a repair gets noise of the size that cannot be foretold. Without it the trial has
    lost a rank, which hurts a decoder of covariances; a linear one is better off."""

    @classmethod
    def fit(
        cls, people: Sequence[Recorded], channels: Sequence[str], band: Sequence[float]
    ) -> Self:
        own_band = max(LOWEST_HZ, band[0]), min(band[1], 0.45 * min(p.rate for p in people))
        view = View(tuple(channels), own_band, people[0].is_average_referenced)
        covariances = np.array([_covariance(signal) for signal, _ in view.of_all(people)])
        mean = np.mean(covariances / _power(covariances)[:, None, None], axis=0)
        usual = mean + SHRINKAGE * np.diag(mean.diagonal())
        excesses = np.quantile([_excess(own, usual) for own in covariances], USUAL_QUANTILE, axis=0)
        limits, unsharing = np.maximum(LEAST_LIMIT, LIMIT_MARGIN * excesses), np.linalg.inv(usual)
        spectra = [view.spectrum(unsharing @ signal, rate) for signal, rate in view.of_all(people)]
        return cls(view, usual, limits, np.median(spectra, axis=0))

    def __call__[Trials: Recorded](self, trials: Trials) -> Trials:
        """Each trial is judged and repaired on its own."""
        rows = np.array(rows_of(self.view.channels, trials.channels))

        def repair(_: int, signal: FloatArray) -> FloatArray:
            own = self.view.referenced(signal[rows])
            covariance = _covariance(self.view.passed(own, trials.rate))
            if not (is_failed := self.failed(covariance)).any():
                return signal
            mending = self._foretold(own, is_failed, covariance, trials.rate) - own[is_failed]
            signal[rows[is_failed]] += mending
            return signal - self.view.is_averaged * mending.sum(axis=0) / len(signal)

        return trials.changed(repair)

    def failed(self, covariance: FloatArray) -> BoolArray:
        """Of a band-passed trial's channels: all that are dead, and noisy ones up to half."""
        powers = covariance.diagonal() / self.covariance.diagonal()
        living = max(np.quantile(powers, 0.5, method="lower"), ROUNDING * powers.max())
        is_failed = powers <= DEAD * living
        if is_failed.all():
            return ~is_failed
        fewest_left = max(2, len(powers) / 2)
        while np.sum(~is_failed) > fewest_left:  # without the worst, the others may look sound
            left = np.flatnonzero(~is_failed)
            among = np.ix_(left, left)
            beyond = _excess(covariance[among], self.covariance[among]) / self.limits[left]
            beyond *= _shares_less(covariance[among], self.covariance[among])
            if beyond.max() <= 1:
                break
            is_failed[left[beyond.argmax()]] = True
        return is_failed

    def _foretold(
        self, signal: FloatArray, is_failed: BoolArray, covariance: FloatArray, rate: float
    ) -> FloatArray:
        usual, sound = self.covariance, ~is_failed
        shared = usual[np.ix_(sound, is_failed)]
        weights = np.linalg.solve(usual[np.ix_(sound, sound)], shared).T
        offsets = signal.mean(axis=1, keepdims=True)
        foretold = offsets[is_failed] + weights @ (signal - offsets)[sound]
        if not self.restores_variance:
            return foretold
        scale = np.median(covariance.diagonal()[sound] / usual.diagonal()[sound])
        residual = scale * (usual[np.ix_(is_failed, is_failed)] - weights @ shared)
        return foretold + np.linalg.cholesky(residual) @ self._noise(foretold, rate)

    def _noise(self, like: FloatArray, rate: float) -> FloatArray:
        """Of unit variance in the band. The trial seeds it, so a repair is always the same."""
        rng = np.random.default_rng(np.argsort(like[0, :: like.shape[1] // 16 + 1]))
        hertz = np.fft.rfftfreq(like.shape[1], 1 / rate)
        amplitudes = np.interp(hertz, self.view.hertz, self.spectrum, right=0)
        noise = np.fft.irfft(np.fft.rfft(rng.normal(size=like.shape)) * amplitudes, like.shape[1])
        return noise / self.view.passed(noise, rate).std(axis=1, keepdims=True)

    def stored(self) -> dict[str, Any]:
        arrays = {name: torch.tensor(getattr(self, name)) for name in _ARRAYS}
        return vars(self) | arrays | {"view": vars(self.view)}

    @classmethod
    def restore(cls, stored: Mapping[str, Any] | None) -> Self | None:
        if stored is None:
            return None
        covariance, limits, spectrum = (stored[name].numpy() for name in _ARRAYS)
        return cls(
            View(**stored["view"]), covariance, limits, spectrum, stored["restores_variance"]
        )


def _covariance(signal: FloatArray) -> FloatArray:
    return signal @ signal.T / signal.shape[1]


def _power(covariances: FloatArray) -> FloatArray:
    return covariances.diagonal(0, 1, 2).mean(axis=1)


def _deviations(signal: FloatArray) -> FloatArray:
    return signal.std(axis=1, keepdims=True).clip(np.finfo(float).tiny)


def _unshared(covariance: FloatArray) -> FloatArray:
    """Each channel's variance that no other one has any of."""
    return 1 / np.linalg.inv(covariance).diagonal()


def _shrunk(covariance: FloatArray, usual: FloatArray) -> FloatArray:
    scale = np.median(covariance.diagonal() / usual.diagonal())
    return covariance + SHRINKAGE * scale * np.diag(usual.diagonal())


def _excess(covariance: FloatArray, usual: FloatArray) -> FloatArray:
    """How much each channel's unshared variance has grown, over the median channel's growth."""
    growth = _unshared(_shrunk(covariance, usual)) / _unshared(usual)
    return growth / np.median(growth)


def _shares_less(covariance: FloatArray, usual: FloatArray) -> BoolArray:
    """Which channels have less in common with the others. A higher gain changes nothing here."""
    now, before = (_unshared(own) / own.diagonal() for own in (_shrunk(covariance, usual), usual))
    return (now > NOTHING_SHARED) | (now * (1 - before) > SHARE_ODDS * before * (1 - now))
