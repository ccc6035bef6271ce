"""`margin` for a decoder that only answers queries.

The candidates are templates that beat our own decoders on the same training trials, and one that is
crafted through a stand-in for this one. The one that does best against the decoder itself is
kept.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from bcirobust.access import GRADIENTS
from bcirobust.perturbations.descent import Descent
from bcirobust.perturbations.facing import Facing
from bcirobust.registry import STAND_INS

ANCHOR_DB = 8
"""Costly candidates are crafted at multiples of this, and rescaled to the budgets near them."""
JUDGING_BATCHES = 2


def stand_in(facing: Facing) -> Facing:
    if facing.access == GRADIENTS:
        return facing
    _, make = STAND_INS[facing.trials.paradigm]
    return facing.once("stand-in", lambda: make.load()(facing))


def search(facing: Facing, spr_db: float, descent: Descent) -> Tensor:
    anchor = ANCHOR_DB * max(0, round(spr_db / ANCHOR_DB))
    borrowed = facing.once(
        ("borrowed", anchor, descent), lambda: _borrowed(facing, anchor, descent)
    )
    if (substitute := stand_in(facing)).access != GRADIENTS:  # so every step costs queries

        def refined() -> Tensor:
            start = _strongest(borrowed, facing, anchor, descent) if borrowed else None
            return descent.against(substitute, anchor, start)

        own = facing.once(("refined", anchor, descent), refined)
    else:
        own = descent.against(substitute, spr_db)
    return facing.scaled(_strongest([own, *borrowed], facing, spr_db, descent), spr_db)


def _borrowed(facing: Facing, spr_db: float, descent: Descent) -> list[Tensor]:
    brief = replace(descent, steps=-(-descent.steps // 3))
    make, _ = STAND_INS[facing.trials.paradigm]
    starters = facing.once("starters", lambda: make.load()(facing))
    return [brief.against(starter, spr_db) for starter in starters]


@torch.no_grad()
def _strongest(
    candidates: Sequence[Tensor], facing: Facing, spr_db: float, descent: Descent
) -> Tensor:
    """All meet the same training trials."""
    loss = descent.loss(facing, spr_db)

    def judged(templates: Tensor) -> float:
        rng = np.random.default_rng([descent.seed, 1])
        return sum(float(loss(templates, rng)) for _ in range(JUDGING_BATCHES))

    return min(candidates, key=judged)
