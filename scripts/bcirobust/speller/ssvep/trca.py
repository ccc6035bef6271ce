"""Ensemble task-related component analysis over a filter bank (Nakanishi et al. 2018)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError
from bcirobust.speller.ssvep.cca import filter_bank
from bcirobust.speller.trials import SsvepTrials
from bcirobust.speller.victim import Victim, tensor
from bcirobust.whitening import whitener


@dataclass(frozen=True)
class EnsembleTrca(Victim):
    temporal: Tensor
    """(bands, samples, samples)."""
    spatial: Tensor
    """(bands, filters, channels)."""
    means: Tensor
    """(bands, characters, filters × samples): each character's mean response, of unit norm."""
    band_weights: Tensor

    @classmethod
    def fit(cls, trials: SsvepTrials) -> Self:
        if np.bincount(trials.labels).min() < 2:
            raise InputError("etrca learns from repeats: set `calibration_blocks` to 2 or more")
        temporal, weights = filter_bank(trials)
        temporal -= temporal.mean(axis=2, keepdims=True)
        spatial, means = [], []
        for signals in trials.windows @ trials.passband @ temporal[:, None]:
            repeats = [signals[trials.labels == label] for label in range(len(trials.characters))]
            # R of the stacked filters gives the same correlations, with no more rows than channels.
            spatial.append(np.linalg.qr([_task_related(r) for r in repeats], mode="r"))
            means.append([(spatial[-1] @ r.mean(axis=0)).ravel() for r in repeats])
        unit_means = F.normalize(tensor(means), dim=-1)
        return cls(tensor(temporal), tensor(spatial), unit_means, tensor(weights / weights.sum()))

    def encode(self, windows: Tensor) -> Tensor:
        filtered = torch.einsum("nct,bts->nbcs", windows, self.temporal)
        return (self.spatial @ filtered).flatten(2)

    def decide(self, encoded: Tensor) -> Tensor:
        correlations = torch.einsum("nbf,bkf->nbk", F.normalize(encoded, dim=-1), self.means)
        return (correlations * self.band_weights[:, None]).sum(1)


def _task_related(repeats: FloatArray) -> FloatArray:
    """The spatial filter under which a character's trials agree most, of unit output variance."""
    whitening = whitener((repeats @ repeats.mT).mean(axis=0))
    total = whitening @ repeats.sum(axis=0)
    return np.linalg.eigh(total @ total.T).eigenvectors[:, -1] @ whitening
