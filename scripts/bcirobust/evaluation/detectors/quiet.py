"""The SSVEP detector, which judges each trial.

Templates hide in the channel combinations with the least EEG. Whitened by the calibration trials,
band by band, those combinations show them as an excess of power.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from bcirobust.evaluation.detectors.detector import Detector
from bcirobust.speller.ssvep.speller import SsvepSpeller
from bcirobust.speller.trials import SsvepTrials
from bcirobust.speller.victim import Victim, tensor, validation_splits

BAND_HZ = 4.0
FLOOR = 1e-6
ARTEFACT = 16
"""Times a channel's usual variance."""


@dataclass(frozen=True)
class WhitenedPower(Victim):
    """Its one score is the highest band's log power, in deviations above the clean mean."""

    fourier: Tensor
    """(bands, samples, components)."""
    whiteners: Tensor
    """(bands, directions, channels)."""
    mean: Tensor
    deviation: Tensor

    @classmethod
    def fit(cls, trials: SsvepTrials) -> Self:
        windows, fourier = _filtered(trials), _fourier(trials)
        spectra = torch.einsum("nct,btf->bcnf", windows, fourier).flatten(2).double()
        variances, axes = torch.linalg.eigh(spectra @ spectra.mT)
        gains = (variances + FLOOR * variances[:, -1:]).rsqrt()
        # The quieter half of the directions; those outside the data's rank come on top.
        rank = int((variances > FLOOR * variances[:, -1:]).sum(1).min())
        whiteners = (gains[..., None] * axes.mT)[:, : len(trials.channels) - rank // 2]
        probe = cls(fourier, whiteners.float(), torch.zeros(()), torch.ones(()))
        power = probe.log_power(probe.encode(windows))
        return replace(probe, mean=power.mean(0), deviation=power.std(0))

    def encode(self, windows: Tensor) -> Tensor:
        return self.whiteners @ torch.einsum("nct,btf->nbcf", windows, self.fourier)

    def log_power(self, encoded: Tensor) -> Tensor:
        return encoded.square().sum((2, 3)).clamp_min(1e-20).log()

    def decide(self, encoded: Tensor) -> Tensor:
        return ((self.log_power(encoded) - self.mean) / self.deviation).amax(1, keepdim=True)


class QuietPower(Detector):
    @classmethod
    def calibrate(cls, speller: SsvepSpeller) -> tuple[Victim, Tensor, int]:
        clean = [
            WhitenedPower.fit(a)(_filtered(b)) for a, b in validation_splits(speller.trials, 6)
        ]
        statistics, trials = torch.cat(clean).ravel(), speller.trials
        n_separate = min(len(statistics), len(trials.sliding(1)))
        return WhitenedPower.fit(trials), statistics, n_separate

    @staticmethod
    def statistics(watcher: SsvepSpeller, templates: Tensor, delay: int = 0) -> Tensor:
        return watcher.scores(templates, delay)

    @staticmethod
    def sample(watcher: SsvepSpeller, templates: Tensor, rng: np.random.Generator) -> Tensor:
        return watcher.sample(templates, rng)[0]


def _filtered(trials: SsvepTrials) -> Tensor:
    """Overlapping windows, without those whose artefact would hide the quiet directions."""
    windows = tensor(trials.sliding(4).windows) @ tensor(trials.passband)
    variances = windows.var(-1)
    is_usual = (variances <= ARTEFACT * variances.median(0).values).all(1)
    return windows[is_usual] if is_usual.sum() > 1 else windows


def _fourier(trials: SsvepTrials) -> Tensor:
    """Tapered sines and cosines, in half-overlapping bands across the pass band."""
    n_samples, (low, high) = trials.window_samples, trials.band
    spacing = trials.rate / n_samples
    width = max(2, round(BAND_HZ / spacing))
    hertz = torch.arange(low, max(high, low + width * spacing), spacing).unfold(
        0, width, width // 2
    )
    phases = 2 * torch.pi * hertz[:, None] * torch.arange(n_samples)[:, None] / trials.rate
    taper = torch.hann_window(n_samples, periodic=False)[:, None] ** 0.25
    return taper * torch.cat([phases.sin(), phases.cos()], dim=2)
