"""Who trains and who is scored in each protocol, and the predictions that a fold leaves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bcirobust.arrays import FloatArray
from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.trials import ImageryTrials, NormalisedTrials
from bcirobust.storage import load_record


def load_trials(path: str, protocol: str, front_end: Mapping[str, Any]) -> NormalisedTrials:
    """`within` has one person's trials as recorded. The others share everyone's, normalised."""
    if protocol != "within":
        return load_record(path, NormalisedTrials)
    trials = load_record(path, ImageryTrials)
    return FrontEnd(trials.channels, **front_end)(trials)


def split(
    trials: NormalisedTrials, protocol: str, subject: str
) -> tuple[NormalisedTrials, NormalisedTrials]:
    """Trials to train on, and trials to predict. `loso` predicts them all, for `loso_all`."""
    own = np.full(len(trials), True) if protocol == "pooled" else trials.subjects == subject
    if protocol == "loso":
        return trials.take(~own), trials.take(own)
    return trials.take(own & ~trials.is_test), trials.take(own & trials.is_test)


def predictions(trials: NormalisedTrials, probabilities: FloatArray) -> pd.DataFrame:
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
