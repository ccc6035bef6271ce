"""Templates on a person or a victim that they were not crafted for, at the same budget."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from bcirobust.speller.attacks.margin import decision_loss, descend
from bcirobust.speller.evaluation import Scored
from bcirobust.speller.speller import Speller
from bcirobust.speller.templates import Templates, carried_over

ALL_OTHERS = "all others"
Origin = tuple[str, str]
"""The subject and the victim that templates were crafted on."""


def transfer(
    crafting: Speller[Any],
    test: Speller[Any],
    stored: Mapping[Origin, Templates],
    others: Sequence[Speller[Any]],
    **settings: Any,
) -> pd.DataFrame:
    """The first of `stored` is the subject's own for this victim, and sets the budget."""
    (_, victim), own = next(iter(stored.items()))
    templates = {origin: foreign.facing(test) for origin, foreign in stored.items()}
    if others:
        templates[ALL_OTHERS, victim] = craft_on_others(others, crafting, own.spr_db, **settings)
    rows = [
        {"source_subject": subject, "source_victim": victim, "trial_spr_db": own.spr_db}
        | Scored("margin", outcome, test.trials).means()
        for (subject, victim), foreign in templates.items()
        for outcome in test.attacked(crafting.scaled(foreign, own.spr_db))
    ]
    return pd.DataFrame(rows)


def craft_on_others(
    others: Sequence[Speller[Any]],
    target: Speller[Any],
    spr_db: float,
    *,
    steps: int,
    seed: int,
    template_seconds: float | None = None,
) -> Tensor:
    """`margin` against a person drawn anew at each step. The target lends only its shape."""
    losses = [decision_loss(other, spr_db) for other in others]

    def loss(templates: Tensor, rng: np.random.Generator) -> Tensor:
        person = int(rng.integers(len(others)))
        return losses[person](carried_over(templates, target.trials, others[person].trials), rng)

    return descend(target, loss, target.blank(template_seconds), spr_db, 2 * steps, seed)
