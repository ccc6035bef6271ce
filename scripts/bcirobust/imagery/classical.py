"""Classical decoders, for context. Each is a linear classifier on features of band covariances."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from pyriemann.spatialfilters import CSP
from pyriemann.tangentspace import TangentSpace
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from bcirobust.arrays import FloatArray
from bcirobust.decoders.classifier import Classifier, Signals
from bcirobust.errors import InputError, listed
from bcirobust.filters import band_pass
from bcirobust.imagery.trials import NormalisedTrials

REACTION_SECONDS = 0.5
SHRINKAGE = 1e-3


def covariances(signals: FloatArray, band: Sequence[float], rate: float) -> FloatArray:
    """In a band, after the cue's own response; shrunk a little, so that any rank will do."""
    start = min(round(REACTION_SECONDS * rate), signals.shape[2] // 4)
    batches = np.array_split(signals, len(signals) // 256 + 1)
    filtered = (band_pass(batch, band, rate)[..., start:] for batch in batches)
    products = np.concatenate([batch @ batch.mT / batch.shape[2] for batch in filtered])
    variance = products.diagonal(0, 1, 2).mean(axis=1)[:, None, None] + 1e-12
    return products + SHRINKAGE * variance * np.eye(signals.shape[1])


@dataclass(frozen=True)
class _Linear(Classifier):
    rate: float
    spatial: FloatArray
    """What its features are taken with."""
    weights: FloatArray
    """(classes, features); a single row for two classes."""
    bias: FloatArray

    @abstractmethod
    def features(self, signals: FloatArray) -> FloatArray: ...

    def logits(self, signals: Signals) -> Tensor:
        scores = self.features(np.asarray(signals)) @ self.weights.T + self.bias
        return torch.as_tensor(np.c_[0 * scores, scores] if len(self.weights) == 1 else scores)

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
        space = TangentSpace()
        features = space.fit_transform(cls._covariances(trials.signals, trials.rate))
        regression = LogisticRegression(max_iter=1000).fit(features, trials.labels)
        return cls(trials.rate, space.reference_, *_coefficients(regression, trials))

    def features(self, signals: FloatArray) -> FloatArray:
        space = TangentSpace().fit(self.spatial[None])
        return space.transform(self._covariances(signals, self.rate))

    @staticmethod
    def _covariances(signals: FloatArray, rate: float) -> FloatArray:
        return covariances(signals, (8, min(30, 0.45 * rate)), rate)


class FilterBankCsp(_Linear):
    """Common spatial patterns in 4 Hz bands, the most telling third of them, and shrinkage LDA."""

    @classmethod
    def fit(cls, trials: NormalisedTrials) -> Self:
        n_classes, n_filters = len(trials.classes), min(4, len(trials.channels))
        contrasts = [trials.labels == label for label in range(n_classes if n_classes > 2 else 1)]
        bands = cls._covariances(trials.signals, trials.rate)
        filters = np.array(
            [
                np.vstack([CSP(n_filters).fit(band, own).filters_ for own in contrasts])
                for band in bands
            ]
        )
        features = cls._log_power(filters, bands)
        selection = SelectKBest(k=features.shape[1] // 3).fit(features, trials.labels)
        lda = LinearDiscriminantAnalysis("lsqr", "auto")
        weights, bias = _coefficients(lda.fit(selection.transform(features), trials.labels), trials)
        return cls(trials.rate, filters, selection.inverse_transform(weights), bias)

    def features(self, signals: FloatArray) -> FloatArray:
        return self._log_power(self.spatial, self._covariances(signals, self.rate))

    @staticmethod
    def _covariances(signals: FloatArray, rate: float) -> list[FloatArray]:
        lows = np.arange(4, min(40, rate / 2 - 4), 4)
        return [covariances(signals, (low, low + 4), rate) for low in lows]

    @staticmethod
    def _log_power(filters: FloatArray, bands: Sequence[FloatArray]) -> FloatArray:
        powers = [(own @ band * own).sum(axis=2) for own, band in zip(filters, bands, strict=True)]
        return np.log(np.hstack(powers))


def _coefficients(model: Any, trials: NormalisedTrials) -> tuple[FloatArray, FloatArray]:
    if missing := [name for k, name in enumerate(trials.classes) if k not in model.classes_]:
        raise InputError(f"there is no training trial of {listed(missing)}")
    return model.coef_, model.intercept_
