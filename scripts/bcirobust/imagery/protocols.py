"""Who trains and who is scored in each protocol."""

from collections.abc import Sequence

import numpy as np

from bcirobust.decoders.design import Design
from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.trials import NormalisedTrials, RecordedImagery
from bcirobust.settings import Recipe
from bcirobust.storage import load_record

ALONE = ("within", "trained")
"""The protocols that need only the subject's own trials. `trained` fits nothing."""


def load_trials(path: str, protocol: str, design: Design, recipe: Recipe) -> NormalisedTrials:
    """One person's trials are stored as recorded. Everyone's are stored after the front end."""
    if protocol not in ALONE:
        return load_record(path, NormalisedTrials)
    trials = load_record(path, RecordedImagery)
    return FrontEnd.of(design, recipe, trials.channels, trials.rate)(trials)


def training_part(
    trials: NormalisedTrials, protocol: str, subjects: Sequence[str]
) -> NormalisedTrials:
    """`subjects` are those who are trained on. In `loso`, all of their trials are."""
    return trials.take(
        np.isin(trials.subjects, subjects) & (~trials.is_test | (protocol == "loso"))
    )


def own_training_part(own: RecordedImagery, protocol: str) -> RecordedImagery:
    return own if protocol == "loso" else own.take(~own.is_test)


def scored_part(own: RecordedImagery, protocol: str) -> RecordedImagery:
    """A decoder that has not met the person predicts all trials, for `loso_all`."""
    return own if protocol in ("loso", "trained") else own.take(own.is_test)
