"""Each defence against `margin` crafted on it, beside the victim that it defends."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bcirobust.evaluation.statistics import FEWEST
from bcirobust.frames import stacked
from bcirobust.reporting.tables.crossings import COARSE_DB
from bcirobust.reporting.tables.files import EVERYONE
from bcirobust.reporting.tables.pooling import SPELLER
from bcirobust.reporting.tables.robustness import LEVELS

WORTHWHILE_DB = 3.0
"""A defence that does not even double the attacker's energy fails."""
_UNMEASURED = _AT_CHANCE, _NOT_OPTIMISED, _OUTSIDE = (
    "unknown: at chance",
    "unknown: the optimiser failed",
    "unknown: outside the budgets",
)
_PAIR = ["victim", "undefended"]
_MEANS = [
    *(f"extra_db_at_{n}" for n in LEVELS),
    "least_extra_db",
    "clean_score_lost",
    "flash_auc_lost",
    "background_gain",
    "ridge_cost",
]


def defences(crossings: pd.DataFrame, defended: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """`defended` has the victims that each defence is compared with."""
    margin, keys = (
        crossings.query("perturbation == 'margin' and subject != @EVERYONE"),
        [*SPELLER, "subject"],
    )
    pairs = pd.DataFrame(
        [(d, v) for d, victims in defended.items() for v in victims], columns=_PAIR
    )
    both = margin.merge(pairs).merge(
        margin, left_on=[*keys, "undefended"], right_on=[*keys, "victim"], suffixes=("", "_plain")
    )
    table = both[[*keys, *_PAIR, "strength"]].assign(
        **{
            f"extra_db_at_{n}": both[f"spr_at_{n}_db_plain"] - both[f"spr_at_{n}_db"]
            for n in LEVELS
        },
        # Where a curve stays on one side of half, the budgets' end bounds its crossing.
        least_extra_db=(both.bounded_db_plain - both.bounded_db).where(
            (both.highest_takeover_plain >= 0.5) & (both.weakest_takeover < 0.5)
        ),
        clean_score_lost=both.clean_score_plain - both.clean_score,
        flash_auc_lost=both.flash_auc_plain - both.flash_auc,
        background_gain=both.score_at_zero_strength - both.clean_score_plain,
        ridge_cost=both.score_at_zero_strength - both.clean_score,
    )
    # What a straight line between far budgets may get wrong.
    doubt = sum(
        (both[grid] - COARSE_DB).clip(lower=0).fillna(0)
        for grid in ("grid_at_50_db", "grid_at_50_db_plain")
    )
    verdicts = {
        _AT_CHANCE: both.at_chance | both.at_chance_plain,
        _NOT_OPTIMISED: ~(both.optimiser_ok & both.optimiser_ok_plain),
        "unknown: too few test trials": both.n_trials < FEWEST,
        "unknown: the budgets are too far apart": (table.least_extra_db - WORTHWHILE_DB).abs()
        < doubt,
        "helps": table.least_extra_db >= WORTHWHILE_DB,
        "fails": table.extra_db_at_50.notna()
        | ((both.weakest_takeover >= 0.5) & (both.weakest_takeover_plain < 0.5))
        | ((both.highest_takeover >= 0.5) & (both.highest_takeover_plain < 0.5)),
    }
    verdict = np.select(list(verdicts.values()), list(verdicts), _OUTSIDE)
    table = table.assign(
        verdict=verdict,
        n_helped=1 * (verdict == "helps"),
        n_failed=1 * (verdict == "fails"),
        n_subjects=1,
        is_rough=doubt > 0,
    )
    groups = table.groupby([*SPELLER, *_PAIR], sort=False)
    return stacked(
        [table, pd.DataFrame([_over_subjects(own) for _, own in groups if len(own) > 1])]
    )


def _over_subjects(own: pd.DataFrame) -> dict[str, Any]:
    """A defence helps only if it does for every subject for whom that is known."""
    known = own[own.verdict.isin(["helps", "fails"])]
    measured = own[~own.verdict.isin(_UNMEASURED)]
    verdicts = (known if len(known) else own).verdict.unique()
    return {
        **own[[*SPELLER, *_PAIR]].iloc[0],
        "subject": EVERYONE,
        "strength": own.strength.mean(),
        "is_rough": measured.is_rough.any(),
        **measured[_MEANS].mean(skipna=False),
        "verdict": "mixed" if len(known) and len(verdicts) > 1 else verdicts[0],
        **own[["n_helped", "n_failed", "n_subjects"]].sum(),
    }
