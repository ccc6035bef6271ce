"""Black boxes that answer quickly, so that an attack's time is the attack's own."""

from mne.decoding import Vectorizer
from pyriemann.estimation import Covariances
from pyriemann.tangentspace import TangentSpace
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import Pipeline, make_pipeline


def on_samples() -> Pipeline:
    return make_pipeline(Vectorizer(), RidgeClassifier(1e5))


def on_power() -> Pipeline:
    return make_pipeline(Covariances(), TangentSpace(), RidgeClassifier())
