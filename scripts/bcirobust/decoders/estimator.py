"""A scikit-learn estimator as a classifier."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.decoders.classifier import Classifier, Signals, Task
from bcirobust.decoders.pickles import packed
from bcirobust.errors import DecoderError, blaming, listed

METHODS = ("decision_function", "predict_proba", "predict")
"""The first that it has gives its scores."""
NEVER = 1e-12
"""What stands for a probability of zero, which has no logarithm."""
LABEL_LOGIT = 4.0


@dataclass(frozen=True)
class Estimator(Classifier):
    name: str
    model: Any
    task: Task
    labels: list[Any]
    """Its own, in the order of its outputs."""
    columns: list[int]
    """For each of our classes, its place among those."""

    def __post_init__(self) -> None:
        if not any(hasattr(self.model, method) for method in METHODS):
            raise DecoderError(
                self.name,
                f"{type(self.model).__name__} is no torch module, and has no method `predict`",
            )
        for key, value in self._parameters.items():
            if key.endswith("decision_function_shape") and value == "ovo":
                self.model.set_params(**{key: "ovr"})  # scores for classes, and not for their pairs

    @property
    def gives_probabilities(self) -> bool:
        return self.method != "decision_function"

    @classmethod
    def untrained(cls, name: str, model: Any, task: Task, seed: int) -> Self:
        """Its steps that would draw their own lots get the seed."""
        indices = list(range(len(task.classes)))
        estimator = cls(name, model, task, indices, indices)
        if not hasattr(model, "fit"):
            raise DecoderError(name, f"{type(model).__name__} has no method `fit`")
        for key, value in estimator._parameters.items():
            if key.endswith("random_state") and value is None:
                model.set_params(**{key: seed})
        return estimator

    def fit(self, signals: Signals, labels: IntArray) -> Self:
        import mne
        from sklearn.base import clone

        if missing := [c for k, c in enumerate(self.task.classes) if k not in labels]:
            raise DecoderError(self.name, f"there is no training trial of {listed(missing)}")
        with blaming(self.name, f"`fit` on {self._shape(signals)}"), mne.use_log_level("error"):
            model = clone(self.model, safe=False)
            model.fit(self._input(signals, labels), np.array(labels, int))
        return replace(self, model=model)

    @cached_property
    def method(self) -> str:
        return next(name for name in METHODS if hasattr(self.model, name))

    def logits(self, signals: Signals) -> Tensor:
        if self.method == "predict":
            return LABEL_LOGIT * torch.eye(len(self.columns))[self._classes(signals)]
        scores = self._scores(self.method, signals)
        if self.method == "predict_proba":
            scores = np.log(scores.clip(0) + NEVER)
        return torch.as_tensor(scores, dtype=torch.float64)

    def decisions(self, signals: Signals) -> tuple[IntArray, FloatArray]:
        """As its `predict` has them, which need not be the highest score's."""
        classes = self.choices(signals)
        if not hasattr(self.model, "predict_proba"):
            self.logits(signals)  # `predict` would hide a NaN
            return classes, np.full(len(classes), np.nan)
        return classes, self._scores("predict_proba", signals)[np.arange(len(classes)), classes]

    def choices(self, signals: Signals) -> IntArray:
        if hasattr(self.model, "predict"):
            return self._classes(signals)
        return self.logits(signals).argmax(1).numpy()

    def checkpoint(self) -> dict[str, Any]:
        with blaming(self.name, "saving it"):
            pickle = packed(self.model)
        order = {"labels": np.asarray(self.labels).tolist(), "columns": self.columns}
        return {"name": self.name, "pickle": pickle, "task": vars(self.task), **order}

    def _classes(self, signals: Signals) -> IntArray:
        predicted = self._ask("predict", signals).ravel().tolist()
        class_of = {self.labels[column]: index for index, column in enumerate(self.columns)}
        if len(predicted) != len(signals):
            cause = f"`predict` gives {len(predicted)} labels for {len(signals)} signals"
            raise DecoderError(self.name, cause)
        if strange := [label for label in predicted if label not in class_of]:
            cause = f"`predict` gives {strange[0]!r}, which is none of {listed(class_of)}"
            raise DecoderError(self.name, cause)
        return np.array([class_of[label] for label in predicted])

    def _scores(self, method: str, signals: Signals) -> FloatArray:
        scores, expected = self._ask(method, signals), (len(signals), len(self.columns))
        if len(self.columns) == 2 and scores.shape in (expected[:1], (expected[0], 1)):
            scores = np.c_[1 - scores if method == "predict_proba" else 0 * scores, scores]
        if scores.shape != expected:
            cause = f"`{method}` gives the shape {scores.shape}, where {expected} is needed"
            raise DecoderError(self.name, cause)
        if not np.isfinite(scores).all():
            raise DecoderError(self.name, f"`{method}` gives NaN or infinite scores")
        return scores[:, self.columns]

    def _ask(self, method: str, signals: Signals) -> np.ndarray:
        import mne

        with (
            blaming(self.name, f"`{method}` on {self._shape(signals)}"),
            mne.use_log_level("error"),
        ):
            return np.asarray(getattr(self.model, method)(self._input(signals)))

    @staticmethod
    def _shape(signals: Signals) -> str:
        return f"(n, channels, samples) = {tuple(signals.shape)}"

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        with blaming(self.name, "`get_params`"):
            return self.model.get_params() if hasattr(self.model, "get_params") else {}

    @cached_property
    def _modules(self) -> set[str]:
        """Those that it and its steps come from."""
        steps = [self.model, *self._parameters.values()]
        return {kind.__module__ for step in steps for kind in type(step).__mro__}

    def _input(self, signals: Signals, labels: IntArray | None = None) -> Any:
        """A copy, in double precision. skorch needs single, and moabb's SSVEP decoders epochs."""
        values = signals.detach().cpu().numpy() if isinstance(signals, Tensor) else signals
        array = values.astype(np.float32 if "skorch.net" in self._modules else float)
        if "moabb.pipelines.classification" not in self._modules:
            return array
        return _as_epochs(array, labels, self.task)


def _as_epochs(signals: FloatArray, labels: IntArray | None, task: Task) -> Any:
    """With events that are named after their frequency."""
    import mne

    info = mne.create_info(list(task.channels), task.rate, "eeg")
    if labels is None:
        return mne.EpochsArray(signals, info)
    events = np.c_[np.arange(len(labels)), np.zeros(len(labels), int), 1 + labels]
    names = {f"{hertz:g}": code for code, hertz in enumerate(task.frequencies, start=1)}
    return mne.EpochsArray(signals, info, events, event_id=names)
