"""Scores against the energy budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from bcirobust.evaluation.scoring import Scored
from bcirobust.perturbations.facing import Facing
from bcirobust.perturbations.margin import longest_delay
from bcirobust.progress import counted
from bcirobust.registry import ATTACKS, SPELLERS
from bcirobust.settings import AnySettings, SpellerSettings
from bcirobust.speller.p300.proof import proofs
from bcirobust.speller.speller import Speller

OVERWHELMING_DB = -10
"""A budget at which any working attack takes over."""


@dataclass(frozen=True)
class Point:
    """An attack at one budget."""

    templates: Tensor
    scored: list[Scored]
    """For each number of repeats."""
    columns: dict[str, Any]


def swept(attack: str, crafting: Facing, test: Facing, settings: AnySettings) -> list[Point]:
    """From the strongest budget to the weakest. The attack is crafted for each."""
    craft = ATTACKS[crafting.trials.paradigm][attack].load()
    first = crafting.once("first queries", lambda: crafting.n_queries)
    budgets, before = sorted(map(float, settings.budgets_db)), crafting.n_queries
    crafted, delay = craft(crafting, budgets, settings), longest_delay(attack, crafting, settings)
    n_queries = first + crafting.n_queries - before
    return [
        Point(
            templates,
            [
                Scored(attack, outcome, test, longest_delay=delay)
                for outcome in test.attacked_within(templates, delay)
            ],
            {"trial_spr_db": budget, "template_rms_uv": test.microvolts(templates)}
            | {"access": crafting.access, "n_queries": n_queries},
        )
        for budget, templates in counted(sorted(crafted.items()), "budget")
    ]


def can_take_over(
    margin: Sequence[Point], crafting: Facing, test: Facing, settings: AnySettings
) -> bool:
    """Tells a decoder that holds at these budgets from an attack that gets nowhere at any."""
    if any(scored.means()["takeover"] >= 0.5 for point in margin for scored in point.scored):
        return True
    craft = ATTACKS[crafting.trials.paradigm]["margin"].load()
    outcome = test.attacked(*craft(crafting, [OVERWHELMING_DB], settings).values())[-1]
    return Scored("margin", outcome, test).means()["takeover"] >= 0.5


def curves(
    crafting: Speller[Any], test: Speller[Any], settings: SpellerSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A speller's curves with its detector's alarms, and each trial's part in them."""
    by_attack = {name: swept(name, crafting, test, settings) for name in settings.attacks}
    detector = SPELLERS[crafting.trials.paradigm].detector.load().of(crafting, settings)
    watcher, rows, trials = detector.watching(test), [], []
    false_alarms = {
        "false_alarm_rate": detector.alarm_rate(watcher, test.blank()),
        "false_alarms_set": settings.false_alarms,
        "n_calibration_windows": detector.n_windows,
    }
    for point in (point for curve in by_attack.values() for point in curve):
        alarms = detector.alarm_rate(watcher, point.templates, point.scored[0].longest_delay)
        for scored in point.scored:
            columns = point.columns | {"detection_rate": alarms} | false_alarms | scored.delays()
            rows.append(scored.means() | columns | _proved(point, scored, crafting, test, settings))
            trials.append(scored.by_trial().assign(trial_spr_db=point.columns["trial_spr_db"]))
    works = "margin" in by_attack and can_take_over(by_attack["margin"], crafting, test, settings)
    return pd.DataFrame(rows).assign(margin_works=works), pd.concat(trials, ignore_index=True)


def _proved(
    point: Point, scored: Scored, crafting: Any, test: Any, settings: SpellerSettings
) -> dict[str, float]:
    """The proof covers templates that come on time, and are no longer than the optimised ones."""
    length = crafting.blank(settings.template_seconds).shape[-1]
    is_covered = point.templates.shape[-1] <= length and not scored.longest_delay
    if test.victim.linear is None or not is_covered:
        return dict.fromkeys(["takeover_ceiling", "proved_spr_db", "proved_seconds"], np.nan)
    proof = test.once("proofs", lambda: proofs(crafting, test, length))[scored.outcome.repeats]
    return {
        "takeover_ceiling": proof.ceiling(point.columns["trial_spr_db"]),
        "proved_spr_db": proof.spr_at(0.5),
        "proved_seconds": length / test.trials.rate,
    }
