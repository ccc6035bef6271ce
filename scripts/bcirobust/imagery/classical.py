"""Classical decoders, for context. Each returns class probabilities for the scored trials."""

import numpy as np
from pyriemann.spatialfilters import CSP
from pyriemann.tangentspace import TangentSpace
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from bcirobust.arrays import FloatArray
from bcirobust.filters import band_pass
from bcirobust.imagery.trials import NormalisedTrials

REACTION_SECONDS = 0.5
SHRINKAGE = 1e-3


def covariances(trials: NormalisedTrials, band: tuple[float, float]) -> FloatArray:
    """In a band, after the cue's own response; shrunk a little, so that any rank will do."""
    start = min(round(REACTION_SECONDS * trials.rate), trials.signals.shape[2] // 4)
    batches = np.array_split(trials.signals, len(trials) // 256 + 1)
    filtered = (band_pass(batch, band, trials.rate)[..., start:] for batch in batches)
    products = np.concatenate([batch @ batch.mT / batch.shape[2] for batch in filtered])
    variance = products.diagonal(0, 1, 2).mean(axis=1)[:, None, None] + 1e-12
    return products + SHRINKAGE * variance * np.eye(len(trials.channels))


def tangent_space(training: NormalisedTrials, scored: NormalisedTrials) -> FloatArray:
    """Logistic regression on the tangent space of the 8 to 30 Hz covariances."""
    band = (8, min(30, 0.45 * training.rate))
    model = make_pipeline(TangentSpace(), LogisticRegression(max_iter=1000))
    return model.fit(covariances(training, band), training.labels).predict_proba(
        covariances(scored, band)
    )


def filter_bank_csp(training: NormalisedTrials, scored: NormalisedTrials) -> FloatArray:
    """Common spatial patterns in 4 Hz bands, the most telling third of them, and shrinkage LDA."""
    features: tuple[list[FloatArray], list[FloatArray]] = ([], [])
    n_classes = len(training.classes)
    for low in np.arange(4, min(40, training.rate / 2 - 4), 4):
        known, new = (covariances(trials, (low, low + 4)) for trials in (training, scored))
        for label in range(n_classes if n_classes > 2 else 1):
            patterns = CSP(min(4, len(training.channels))).fit(known, training.labels == label)
            features[0].append(patterns.transform(known))
            features[1].append(patterns.transform(new))
    known, new = map(np.hstack, features)
    model = make_pipeline(
        SelectKBest(k=known.shape[1] // 3), LinearDiscriminantAnalysis("lsqr", "auto")
    )
    return model.fit(known, training.labels).predict_proba(new)
