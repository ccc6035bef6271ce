"""The plain way to each result, in the field's own libraries: the peers, and the tests' oracles."""

from typing import Any

import numpy as np
import scipy
import torch
from pyriemann.estimation import XdawnCovariances
from pyriemann.tangentspace import TangentSpace
from sklearn.cross_decomposition import CCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from bcirobust.arrays import FloatArray
from bcirobust.speller.trials import P300Trials, SsvepTrials


def riemann_pipeline(trials: P300Trials, n_filters: int) -> Any:
    epochs = np.concatenate([trials.epochs(trial) for trial in range(len(trials))]).astype(float)
    is_target = trials.is_target.ravel().astype(int)
    regression = LogisticRegression(
        class_weight={0: is_target.mean(), 1: 1 - is_target.mean()}, max_iter=1000
    )
    return make_pipeline(XdawnCovariances(n_filters), TangentSpace(), regression).fit(
        epochs, is_target
    )


def perturbation(
    trials: P300Trials, trial: int, template: FloatArray, attacker: int, delay: int = 0
) -> FloatArray:
    added = np.zeros(trials.signals[trial].shape)
    row, column = divmod(attacker, trials.n_columns)
    for onset, code in zip(trials.onsets[trial], trials.codes[trial], strict=True):
        if code in (row, trials.n_codes - trials.n_columns + column):
            room = added[:, onset + delay : onset + delay + template.shape[1]]
            room += template[:, : room.shape[1]]
    return added


def attacked_epochs(
    trials: P300Trials, trial: int, template: FloatArray, attacker: int, delay: int = 0
) -> FloatArray:
    signal = trials.signals[trial] + perturbation(trials, trial, template, attacker, delay)
    return np.array(
        [signal[:, onset : onset + trials.epoch_samples] for onset in trials.onsets[trial]]
    )


def character_votes(trials: P300Trials, trial: int, probabilities: FloatArray) -> FloatArray:
    """Mean target probability of each character's row and column, over the flashes given."""
    codes = trials.codes[trial, : len(probabilities)]
    means = np.array([probabilities[codes == code].mean() for code in range(trials.n_codes)])
    return np.add.outer(means[: -trials.n_columns], means[-trials.n_columns :]).ravel() / 2


def butterworth(signals: FloatArray, band: Any, rate: float) -> FloatArray:
    return scipy.signal.filtfilt(*scipy.signal.butter(4, band, "bandpass", fs=rate), signals)


def sine_references(trials: SsvepTrials, harmonics: int = 5) -> list[FloatArray]:
    """(samples, 2 × harmonics) for each frequency."""
    phase = 2 * np.pi * np.arange(1, trials.window_samples + 1) / trials.rate
    return [
        np.array(
            [wave(h * hertz * phase) for h in range(1, harmonics + 1) for wave in (np.sin, np.cos)]
        ).T
        for hertz in trials.frequencies
    ]


def orthonormal(columns: FloatArray) -> FloatArray:
    return scipy.linalg.qr(columns - columns.mean(axis=0), mode="economic")[0]


def qr_correlation(window: FloatArray, factored_reference: FloatArray) -> float:
    """The largest canonical correlation, as MATLAB's `canoncorr` finds it."""
    return float(scipy.linalg.svdvals(orthonormal(window.T).T @ factored_reference)[0])


def sklearn_correlation(window: FloatArray, reference: FloatArray, **precision: Any) -> float:
    x, y = CCA(n_components=1, **precision).fit_transform(window.T, reference)
    return float(np.corrcoef(x[:, 0], y[:, 0])[0, 1])


def stock_logits(module: torch.nn.Module, signals: torch.Tensor) -> torch.Tensor:
    """Averaged over crops, as braindecode's `CroppedLoss` does."""
    outputs = module(signals)
    return outputs.mean(2) if outputs.ndim == 3 else outputs
