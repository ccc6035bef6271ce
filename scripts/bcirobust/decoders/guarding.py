"""Putting a guard in front of a fitted decoder, with the kind of repair that suits it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bcirobust.decoders.decoder import Decoder
from bcirobust.decoders.guard import Guard
from bcirobust.errors import DecoderError
from bcirobust.perturbations.faults import FAULTS, Lots
from bcirobust.recordings.trials import Recorded

TRIED_SHARE, TRIED_SEEDS = 1 / 8, 4
TRIED_SECONDS = 300
"""Of training signal."""
CLEAR_GAIN = {"flash_auc": 0.003, "score": 0.04}


def guarded[AnyDecoder: Decoder[Any]](
    decoder: AnyDecoder, people: Sequence[Recorded], channels: Sequence[str], band: Sequence[float]
) -> AnyDecoder:
    """The decoder itself stays as it is. `people` are its training trials.

    Imagery is decoded from power, so its repairs restore the variance, and a speller's do not. The
    other kind is taken where it does clearly better on training trials with flat channels.
    """
    guard = replace(
        Guard.fit(people, channels, band), restores_variance=decoder.paradigm == "imagery"
    )
    usual = replace(decoder, guard=guard)
    other = replace(decoder, guard=replace(guard, restores_variance=not guard.restores_variance))
    tried = [trials.first_seconds(TRIED_SECONDS / len(people)) for trials in people]
    faulty = [
        FAULTS["flat"].apply(trials, TRIED_SHARE, Lots(seed))
        for trials in tried
        for seed in range(TRIED_SEEDS)
    ]
    measure = "flash_auc" if decoder.paradigm == "p300" else "score"
    first, second = (_quality(candidate, faulty, measure) for candidate in (usual, other))
    return other if second > first + CLEAR_GAIN[measure] else usual


def _quality(decoder: Decoder[Any], faulty: Sequence[Recorded], measure: str) -> float:
    try:
        return float(np.mean([decoder.measures(trials)[measure] for trials in faulty]))
    except DecoderError:  # as some raise on a trial of less than full rank
        return -np.inf
