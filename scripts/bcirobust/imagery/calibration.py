"""The thesis's third question: how many labelled trials of a new person does a decoder need?"""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from bcirobust.decoders.classifier import Classifier, TorchClassifier
from bcirobust.errors import DecoderError
from bcirobust.imagery.batches import Batch
from bcirobust.imagery.training import Training
from bcirobust.imagery.trials import NormalisedTrials
from bcirobust.progress import counted

HALF_AT = 80
"""The number of the new person's trials at which they make up half of each batch."""


def calibration_curve(
    pretrained: Classifier,
    own: NormalisedTrials,
    others: NormalisedTrials,
    training: Training,
    counts: Sequence[int],
    seed: int,
    within: Classifier | None = None,
) -> pd.DataFrame:
    """Test accuracy after the first `counts` training trials, and after all of them.

    `training` is that of `within`, so the last point from scratch is the `within` score. That
    decoder need not be trained again where the caller has it.
    """
    labelled, test = own.take(~own.is_test), own.take(own.is_test)

    def accuracy(classifier: Classifier) -> float:
        return float(np.mean(classifier.decisions(test.signals)[0] == test.labels))

    def from_scratch(first: NormalisedTrials) -> float:
        if within is not None and len(first) == len(labelled):
            return accuracy(within)
        try:
            return accuracy(training.train(first, seed))
        except DecoderError:
            if len(first) == len(labelled):
                raise
            return np.nan  # a user's estimator may need more trials than these

    rows = [("pretrained", 0, accuracy(pretrained))]
    for count in counted(sorted({min(n, len(labelled)) for n in (*counts, len(labelled))}), "size"):
        first = labelled.take(slice(count))
        tuned = finetune(pretrained, first, others, training, seed)
        rows += [("pretrained", count, accuracy(tuned)), ("scratch", count, from_scratch(first))]
    return pd.DataFrame(rows, columns=["start", "n_calibration", "accuracy"])


def finetune(
    pretrained: Any, own: NormalisedTrials, others: NormalisedTrials, training: Training, seed: int
) -> Classifier:
    """The other people's trials stay in the batches, so that a few new ones cannot undo them.

    An estimator, which cannot go on learning, is fitted anew on both.
    """
    if not isinstance(pretrained, TorchClassifier):
        return training.train(NormalisedTrials.join([others, own]), seed)
    network, recipe = copy.deepcopy(pretrained).to(training.device).train(), training.recipe
    share = len(own) / (len(own) + HALF_AT)
    n_own = int(np.clip(round(recipe.batch_size * share), 1, recipe.batch_size - 1))
    streams = [
        training.batches(trials, size).stream(seed)
        for trials, size in ((own, n_own), (others, recipe.batch_size - n_own))
    ]

    def mixed() -> Iterator[Batch]:
        for batches in zip(*streams, strict=False):
            signals, labels = zip(*batches, strict=True)
            yield torch.cat(signals), torch.cat(labels)

    torch.manual_seed(seed)
    training.descend(network, mixed(), recipe.finetune_steps, recipe.finetune_rate)
    return network
