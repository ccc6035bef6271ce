"""Templates on a person or a victim that they were not crafted for, at the same budget."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from bcirobust.evaluation.scoring import Scored
from bcirobust.perturbations.margin import descent_of
from bcirobust.perturbations.queries import stand_in
from bcirobust.perturbations.templates import Templates, carried_over, mismatch
from bcirobust.settings import SpellerSettings
from bcirobust.speller.speller import Speller

ALL_OTHERS = "all others"
Origin = tuple[str, str]
"""The subject and the victim that templates were crafted on."""


def transfer(
    crafting: Speller[Any],
    test: Speller[Any],
    stored: Mapping[Origin, Templates],
    others: Sequence[Speller[Any]],
    settings: SpellerSettings,
) -> pd.DataFrame:
    """The first of `stored` is the subject's own for this victim, and sets the budget."""
    (_, victim), own = next(iter(stored.items()))
    reasons = {origin: mismatch(foreign, test.trials) for origin, foreign in stored.items()}
    templates = {origin: stored[origin].facing(test) for origin in stored if not reasons[origin]}
    if others:
        alike = [other for other in others if not mismatch(other.trials, test.trials)]
        reasons[ALL_OTHERS, victim] = "" if alike else mismatch(others[0].trials, test.trials)
        if alike:
            templates[ALL_OTHERS, victim] = craft_on_others(alike, crafting, own.spr_db, settings)
    rows: list[dict[str, Any]] = []
    for origin, reason in reasons.items():
        keys = {"source_subject": origin[0], "source_victim": origin[1], "reason": reason or None}
        if reason:
            rows += [keys | {"perturbation": "margin", "repeats": n} for n in test.unattacked]
            continue
        # A decoder with a narrower band would filter out the rest.
        rescaled = crafting.scaled(crafting.band_limited(templates[origin]), own.spr_db)
        for outcome in test.attacked(rescaled):
            rows.append(
                keys | {"trial_spr_db": own.spr_db} | Scored("margin", outcome, test).means()
            )
    return pd.DataFrame(rows).astype({"reason": "str"})


def craft_on_others(
    others: Sequence[Speller[Any]],
    target: Speller[Any],
    spr_db: float,
    settings: SpellerSettings,
) -> Tensor:
    """`margin` against a person drawn anew at each step. The target lends only its shape."""
    descent = replace(descent_of(settings), steps=2 * settings.steps)
    losses = [descent.loss(stand_in(other), spr_db) for other in others]

    def loss(templates: Tensor, rng: np.random.Generator) -> Tensor:
        person = int(rng.integers(len(others)))
        return losses[person](carried_over(templates, target.trials, others[person].trials), rng)

    return target.scaled(descent.minimise(loss, target), spr_db)
