"""Classical decoders, for context. Each is a linear classifier on features of band covariances."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from bcirobust.arrays import FloatArray
from bcirobust.decoders.classifier import Differentiable
from bcirobust.errors import InputError, listed
from bcirobust.filters import band_pass_matrix
from bcirobust.imagery.spectral import logarithm
from bcirobust.imagery.trials import NormalisedTrials
from bcirobust.whitening import whitener

REACTION_SECONDS = 0.5
SHRINKAGE = 1e-3
NEGLIGIBLE = 1e-12
"""A filter's tail, whose products would be denormal numbers, and slow."""


def covariances(signals: Tensor, band: tuple[float, float], rate: float) -> Tensor:
    """In a band, after the cue's own response; shrunk a little, so that any rank will do."""
    filtered = (signals.float() @ _filter(signals.shape[2], band, rate)).double()
    products = filtered @ filtered.mT / filtered.shape[2]
    variance = products.diagonal(0, 1, 2).mean(1)[:, None, None] + 1e-12
    return products + SHRINKAGE * variance * torch.eye(signals.shape[1])


@cache
def _filter(n_samples: int, band: tuple[float, float], rate: float) -> Tensor:
    start = min(round(REACTION_SECONDS * rate), n_samples // 4)
    matrix = torch.tensor(band_pass_matrix(n_samples, band, rate)[:, start:], dtype=torch.float32)
    return matrix * (matrix.abs() > NEGLIGIBLE)


def _in_batches(of: Callable[[Tensor], Tensor], signals: FloatArray) -> FloatArray:
    return torch.cat([of(batch) for batch in torch.as_tensor(signals).split(256)]).numpy()


@dataclass(frozen=True)
class _Linear(Differentiable):
    rate: float
    spatial: FloatArray
    """What its features are taken with."""
    weights: FloatArray
    """(classes, features); a single row for two classes."""
    bias: FloatArray

    @abstractmethod
    def features(self, signals: Tensor) -> Tensor: ...

    def scores(self, signals: Tensor) -> Tensor:
        scores = self.features(signals) @ torch.tensor(self.weights).T + torch.tensor(self.bias)
        return torch.cat([0 * scores, scores], 1) if len(self.weights) == 1 else scores

    def checkpoint(self) -> dict[str, Any]:
        arrays = {
            name: torch.tensor(getattr(self, name)) for name in ("spatial", "weights", "bias")
        }
        return {"rate": self.rate, "arrays": arrays}

    @classmethod
    def restore(cls, checkpoint: Mapping[str, Any]) -> Self:
        return cls(checkpoint["rate"], **{n: t.numpy() for n, t in checkpoint["arrays"].items()})


class Tangent(_Linear):
    """Logistic regression on the tangent space of the 8 to 30 Hz covariances, at their mean."""

    @classmethod
    def fit(cls, trials: NormalisedTrials) -> Self:
        from pyriemann.utils.mean import mean_riemann
        from sklearn.linear_model import LogisticRegression

        own = _in_batches(partial(cls._covariances, rate=trials.rate), trials.signals)
        reference = mean_riemann(own)
        features = _in_batches(partial(tangent_vectors, reference=reference), own)
        regression = LogisticRegression(max_iter=1000).fit(features, trials.labels)
        return cls(trials.rate, reference, *_coefficients(regression, trials))

    def features(self, signals: Tensor) -> Tensor:
        return tangent_vectors(self._covariances(signals, self.rate), self.spatial)

    @staticmethod
    def _covariances(signals: Tensor, rate: float) -> Tensor:
        return covariances(signals, (8, min(30, 0.45 * rate)), rate)


def tangent_vectors(matrices: Tensor, reference: FloatArray) -> Tensor:
    """As pyRiemann's `TangentSpace`: the upper triangle of each whitened matrix's logarithm."""
    whitening = torch.tensor(whitener(reference))
    rows, columns = torch.triu_indices(len(reference), len(reference))
    upper = logarithm(whitening @ matrices @ whitening)[:, rows, columns]
    return torch.where(rows == columns, upper, 2**0.5 * upper)


class FilterBankCsp(_Linear):
    """Common spatial patterns in 4 Hz bands, the most telling third of them, and shrinkage LDA."""

    @classmethod
    def fit(cls, trials: NormalisedTrials) -> Self:
        from pyriemann.spatialfilters import CSP
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
        from sklearn.feature_selection import SelectKBest

        n_classes, n_filters = len(trials.classes), min(4, len(trials.channels))
        contrasts = [trials.labels == label for label in range(n_classes if n_classes > 2 else 1)]
        bands = _in_batches(partial(cls._covariances, rate=trials.rate), trials.signals)
        filters = np.array(
            [
                np.vstack([CSP(n_filters).fit(band, own).filters_ for own in contrasts])
                for band in bands.swapaxes(0, 1)
            ]
        )
        features = cls._log_power(filters, torch.as_tensor(bands)).numpy()
        selection = SelectKBest(k=features.shape[1] // 3).fit(features, trials.labels)
        lda = LinearDiscriminantAnalysis("lsqr", "auto")
        weights, bias = _coefficients(lda.fit(selection.transform(features), trials.labels), trials)
        return cls(trials.rate, filters, selection.inverse_transform(weights), bias)

    def features(self, signals: Tensor) -> Tensor:
        return self._log_power(self.spatial, self._covariances(signals, self.rate))

    @staticmethod
    def _covariances(signals: Tensor, rate: float) -> Tensor:
        """(trials, bands, channels, channels)."""
        lows = np.arange(4, min(40, rate / 2 - 4), 4)
        return torch.stack([covariances(signals, (low, low + 4), rate) for low in lows], 1)

    @staticmethod
    def _log_power(filters: FloatArray, bands: Tensor) -> Tensor:
        spatial = torch.tensor(filters)
        return (spatial @ bands * spatial).sum(3).flatten(1).log()


def _coefficients(model: Any, trials: NormalisedTrials) -> tuple[FloatArray, FloatArray]:
    if missing := [name for k, name in enumerate(trials.classes) if k not in model.classes_]:
        raise InputError(f"there is no training trial of {listed(missing)}")
    return model.coef_, model.intercept_
