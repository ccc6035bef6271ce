"""A lab's own decoders: three scikit-learn pipelines and a torch module."""

from mne.decoding import CSP, Vectorizer
from pyriemann.classification import MDM
from pyriemann.estimation import XdawnCovariances
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC
from torch import Tensor, nn


def xdawn_mdm(n_filters: int = 2) -> Pipeline:
    return make_pipeline(XdawnCovariances(n_filters), MDM())


def svm() -> Pipeline:
    return make_pipeline(Vectorizer(), SVC(kernel="linear"))


def csp_lda() -> Pipeline:
    return make_pipeline(CSP(4), LinearDiscriminantAnalysis())


class PowerNet(nn.Module):
    """The log power behind a few learnt filters. We fill in the two sizes."""

    def __init__(self, n_channels: int, n_classes: int) -> None:
        super().__init__()
        self.filters = nn.Conv1d(n_channels, 16, kernel_size=25, stride=4)
        self.readout = nn.Sequential(nn.BatchNorm1d(16), nn.Linear(16, n_classes))

    def forward(self, microvolts: Tensor) -> Tensor:
        return self.readout(self.filters(microvolts).square().mean(2).log())
