"""A P300 victim's mean gradient, from its answers alone.

A probe is added to a training epoch and subtracted from it. Half the difference of the two answers
is the slope along the probe. A sweep does so along each axis of a random basis, each time on
another epoch, and so gives one noisy copy of the whole gradient.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.fft import dct

from bcirobust.access import WEAK
from bcirobust.arrays import FloatArray
from bcirobust.progress import counted
from bcirobust.speller.trials import P300Trials
from bcirobust.speller.victim import Victim

FIRST_SWEEPS, LATER_SWEEPS, KEPT_AXES = 8, 80, 16
BATCH = 128
SMOOTH_CHANGE, FLAT_CHANGE = 0.02, 0.3
"""How far a probe moves the answer, over the answers' deviation. Flat ones need a push."""


def mean_slope(victim: Victim, trials: P300Trials, seed: int) -> torch.Tensor:
    """(channels, samples). First over all channels, then within the combinations that matter."""
    prober = _Prober(victim, trials, np.random.default_rng(seed))
    first = np.array([prober.sweep(np.eye(len(trials.channels))) for _ in range(FIRST_SWEEPS)])
    axes = np.linalg.svd(np.hstack(list(first)), full_matrices=False).U
    kept = axes[:, :KEPT_AXES]
    later = np.mean([prober.sweep(kept) for _ in counted(range(LATER_SWEEPS), "sweep")], axis=0)
    rest = first - kept @ kept.T @ first
    return torch.tensor((later + _shrunk_mean(rest)) @ prober.cosines, dtype=torch.float32)


def _shrunk_mean(sweeps: FloatArray) -> FloatArray:
    """Scaled by the share of its power that is not the sweeps' noise."""
    mean = sweeps.mean(axis=0)
    noise = sweeps.var(axis=0, ddof=1).sum() / len(sweeps)
    return mean * max(0, 1 - noise / max(np.sum(mean**2), np.finfo(float).tiny))


@dataclass(frozen=True)
class _Prober:
    victim: Victim
    trials: P300Trials
    rng: np.random.Generator

    @cached_property
    def cosines(self) -> FloatArray:
        """(components, samples): an orthonormal basis of the epoch, up to the band's end."""
        n_samples = self.trials.epoch_samples
        n_components = int(2 * self.trials.band[1] * n_samples / self.trials.rate) + 2
        return dct(np.eye(n_samples), norm="ortho", axis=0)[:n_components]

    @cached_property
    def size(self) -> float:
        """The norm of a probe: the least that moves the answer enough."""
        epochs = self._epochs(2 * BATCH)
        directions = self.rng.normal(size=(*epochs.shape[:2], len(self.cosines))) @ self.cosines
        directions /= np.linalg.norm(directions, axis=(1, 2), keepdims=True)
        share = FLAT_CHANGE if self.victim.access in WEAK else SMOOTH_CHANGE
        wanted = share * self._answers(epochs).std()
        sizes = np.sqrt(epochs[0].size) * 2.0 ** np.arange(-12, 1)
        enough = (s for s in sizes if np.abs(self._changes(epochs, s * directions)).mean() > wanted)
        return float(next(enough, sizes[-1]))

    def sweep(self, axes: FloatArray) -> FloatArray:
        """The slope (channels, components), within these orthonormal columns over the channels."""
        spatial, temporal = axes @ self._rotation(axes.shape[1]), self._rotation(len(self.cosines))
        patterns = (self.size * spatial.T).astype(np.float32)
        waves = (temporal @ self.cosines).astype(np.float32)
        pairs = np.argwhere(np.ones((len(patterns), len(waves))))
        changes = [
            self._changes(
                self._epochs(len(own)), patterns[own[:, 0], :, None] * waves[own[:, 1], None]
            )
            for own in np.array_split(pairs, -(-len(pairs) // BATCH))
        ]
        slopes = np.concatenate(changes).reshape(len(patterns), len(waves)) / self.size
        return spatial @ slopes @ temporal

    def _rotation(self, size: int) -> FloatArray:
        return np.linalg.qr(self.rng.normal(size=(size, size))).Q

    def _epochs(self, count: int) -> FloatArray:
        trials = self.trials
        trial, flash = self.rng.choice(np.argwhere(trials.is_sound), count).T
        views = np.lib.stride_tricks.sliding_window_view(trials.signals, trials.epoch_samples, 2)
        return views[trial, :, trials.onsets[trial, flash]]

    def _changes(self, epochs: FloatArray, probes: FloatArray) -> FloatArray:
        return (self._answers(epochs + probes) - self._answers(epochs - probes)) / 2

    @torch.no_grad()
    def _answers(self, epochs: FloatArray) -> FloatArray:
        return self.victim(torch.as_tensor(epochs, dtype=torch.float32)).numpy()
