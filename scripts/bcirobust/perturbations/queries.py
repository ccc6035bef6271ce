"""`margin` for a victim that only answers queries.

The candidates are templates that beat our own victims on the same training trials, and one that is
crafted through a stand-in for this victim. The one that does best against the victim itself is
kept.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bcirobust.errors import InputError
from bcirobust.perturbations.descent import Descent
from bcirobust.perturbations.stand_ins import Probed, stand_in
from bcirobust.registry import STARTERS, VICTIMS
from bcirobust.speller.speller import Speller

ANCHOR_DB = 8
"""Costly candidates are crafted at multiples of this, and rescaled to the budgets near them."""
JUDGING_BATCHES = 2


def search(speller: Speller[Any], spr_db: float, descent: Descent) -> Tensor:
    anchor = ANCHOR_DB * max(0, round(spr_db / ANCHOR_DB))
    borrowed = speller.once(
        ("borrowed", anchor, descent), lambda: _borrowed(speller, anchor, descent)
    )
    if isinstance(substitute := stand_in(speller), Probed):  # whose every step costs queries

        def refined() -> Tensor:
            start = _strongest(borrowed, speller, anchor, descent) if borrowed else None
            return descent.against(substitute, anchor, start)

        own = speller.once(("refined", anchor, descent), refined)
    else:
        own = descent.against(substitute, spr_db)
    return speller.scaled(_strongest([own, *borrowed], speller, spr_db, descent), spr_db)


def _borrowed(speller: Speller[Any], spr_db: float, descent: Descent) -> list[Tensor]:
    brief = replace(descent, steps=-(-descent.steps // 3))
    starters = speller.once("starters", lambda: _starters(speller))
    return [brief.against(starter, spr_db) for starter in starters]


def _starters(speller: Speller[Any]) -> list[Speller[Any]]:
    starters, paradigm = [], speller.trials.paradigm
    for name in STARTERS[paradigm]:
        with suppress(InputError):  # not each of them can learn from these trials
            victim = VICTIMS[paradigm][name].load().fitted(speller.trials)
            starters.append(speller.with_victim(victim))
    return starters


@torch.no_grad()
def _strongest(
    candidates: Sequence[Tensor], speller: Speller[Any], spr_db: float, descent: Descent
) -> Tensor:
    """All meet the same training trials."""
    loss = descent.loss(speller, spr_db)

    def judged(templates: Tensor) -> float:
        rng = np.random.default_rng([descent.seed, 1])
        return sum(float(loss(templates, rng)) for _ in range(JUDGING_BATCHES))

    return min(candidates, key=judged)
