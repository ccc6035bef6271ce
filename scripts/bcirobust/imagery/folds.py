"""Who trains and who is scored in each protocol, and the predictions that a fold leaves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bcirobust.arrays import FloatArray
from bcirobust.imagery.trials import ImageryTrials
from bcirobust.storage import load_record


def load_trials(paths: Sequence[str]) -> ImageryTrials:
    return ImageryTrials.join([load_record(path, ImageryTrials) for path in paths])


def split(
    trials: ImageryTrials, protocol: str, subject: str
) -> tuple[ImageryTrials, ImageryTrials]:
    """Trials to train on, and trials to predict. `loso` predicts them all, for `loso_all`."""
    own = np.full(len(trials), True) if protocol == "pooled" else trials.subjects == subject
    if protocol == "loso":
        return trials.take(~own), trials.take(own)
    return trials.take(own & ~trials.is_test), trials.take(own & trials.is_test)


def predictions(trials: ImageryTrials, probabilities: FloatArray) -> pd.DataFrame:
    classes = np.array(trials.classes)
    frame = pd.DataFrame({"subject": trials.subjects, "session": trials.sessions})
    return frame.assign(
        trial=frame.groupby(["subject", "session"]).cumcount(),
        is_test=trials.is_test,
        label=classes[trials.labels],
        predicted=classes[probabilities.argmax(axis=1)],
        confidence=probabilities.max(axis=1).astype(float),
        n_classes=len(classes),
    )
