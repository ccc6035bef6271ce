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
from bcirobust.perturbations.facing import Crafted, Facing
from bcirobust.progress import counted
from bcirobust.registry import STAND_INS

ANCHOR_DB = 8
"""Costly candidates are crafted at multiples of this, and rescaled to the budgets near them."""
JUDGING_BATCHES = 2


def stand_in(facing: Facing) -> Facing:
    if facing.access == GRADIENTS:
        return facing
    _, make = STAND_INS[facing.trials.paradigm]
    return facing.once("stand-in", lambda: make.load()(facing))


def search(facing: Facing, budgets: Sequence[float], descent: Descent) -> Crafted:
    anchors = {budget: ANCHOR_DB * max(0, round(budget / ANCHOR_DB)) for budget in budgets}
    borrowed = {anchor: _borrowed(facing, anchor, descent) for anchor in set(anchors.values())}
    if (substitute := stand_in(facing)).access == GRADIENTS:
        own = descent.along(substitute, budgets)
    else:  # every step costs queries
        refined = {
            anchor: descent.against(
                substitute, anchor, _strongest(starts, facing, anchor, descent) if starts else None
            )
            for anchor, starts in counted(borrowed.items(), "budget")
        }
        own = {budget: refined[anchor] for budget, anchor in anchors.items()}
    return {
        budget: facing.scaled(
            _strongest([own[budget], *borrowed[anchor]], facing, budget, descent), budget
        )
        for budget, anchor in anchors.items()
    }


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
