"""The thesis's third question: how many labelled trials of a new person does a network need?"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from bcirobust.imagery.batches import Batch
from bcirobust.imagery.training import Recipe
from bcirobust.imagery.trials import NormalisedTrials
from bcirobust.networks.network import Network


def calibration_curve(
    pretrained: Network,
    own: NormalisedTrials,
    others: NormalisedTrials,
    recipe: Recipe,
    *,
    counts: Sequence[int],
    finetune_steps: int,
    finetune_rate: float,
    seed: int,
) -> pd.DataFrame:
    """Test accuracy after the first `counts` training trials, and after all of them.

    `recipe` is that of `within`, so the last point from scratch is the `within` score.
    """
    device = next(pretrained.parameters()).device
    labelled, test = own.take(~own.is_test), own.take(own.is_test)

    def row(start: str, count: int, network: Network) -> dict[str, object]:
        hits = network.probabilities(test.signals).argmax(axis=1) == test.labels
        return {"start": start, "n_calibration": count, "accuracy": float(hits.mean())}

    rows = [row("pretrained", 0, pretrained)]
    gentle = replace(recipe, learning_rate=finetune_rate * recipe.learning_rate)
    for count in tqdm(
        sorted({min(n, len(labelled)) for n in (*counts, len(labelled))}), unit="size"
    ):
        first = labelled.take(slice(count))
        tuned = finetune(pretrained, first, others, gentle, finetune_steps, seed)
        (scratch,) = recipe.train(pretrained.blueprint.model, first, [seed], device)
        rows += [row("pretrained", count, tuned), row("scratch", count, scratch)]
    return pd.DataFrame(rows)


HALF_AT = 80
"""The number of the new person's trials at which they make up half of each batch."""


def finetune(
    pretrained: Network,
    own: NormalisedTrials,
    others: NormalisedTrials,
    recipe: Recipe,
    steps: int,
    seed: int,
) -> Network:
    """The other people's trials stay in the batches, so that a few new ones cannot undo them."""
    network, device = copy.deepcopy(pretrained).train(), next(pretrained.parameters()).device
    n_own = int(
        np.clip(
            round(recipe.batch_size * len(own) / (len(own) + HALF_AT)), 1, recipe.batch_size - 1
        )
    )
    streams = [
        replace(recipe, batch_size=size).batches(trials, device).stream(seed)
        for trials, size in ((own, n_own), (others, recipe.batch_size - n_own))
    ]

    def mixed() -> Iterator[Batch]:
        for batches in zip(*streams, strict=False):
            signals, labels = zip(*batches, strict=True)
            yield torch.cat(signals), torch.cat(labels)

    torch.manual_seed(seed)
    recipe.fit(network, mixed(), steps)
    return network
