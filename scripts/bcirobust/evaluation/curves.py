"""Scores against the energy budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from torch import Tensor

from bcirobust.evaluation.scoring import Scored
from bcirobust.perturbations.facing import Facing
from bcirobust.progress import counted
from bcirobust.registry import ATTACKS, SPELLERS
from bcirobust.settings import AnySettings, SpellerSettings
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
    crafted = {budget: craft(crafting, budget, settings) for budget in counted(budgets, "budget")}
    n_queries = first + crafting.n_queries - before
    return [
        Point(
            templates,
            [Scored(attack, outcome, test) for outcome in test.attacked(templates)],
            {"trial_spr_db": budget, "template_rms_uv": crafting.microvolts(templates)}
            | {"access": crafting.access, "n_queries": n_queries},
        )
        for budget, templates in counted(crafted.items(), "budget")
    ]


def can_take_over(
    margin: Sequence[Point], crafting: Facing, test: Facing, settings: AnySettings
) -> bool:
    """Tells a decoder that holds at these budgets from an attack that gets nowhere at any."""
    if any(scored.means()["takeover"] >= 0.5 for point in margin for scored in point.scored):
        return True
    craft = ATTACKS[crafting.trials.paradigm]["margin"].load()
    outcome = test.attacked(craft(crafting, OVERWHELMING_DB, settings))[-1]
    return Scored("margin", outcome, test).means()["takeover"] >= 0.5


def curves(
    crafting: Speller[Any], test: Speller[Any], settings: SpellerSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A speller's curves with its detector's alarms, and each trial's part in them."""
    by_attack = {name: swept(name, crafting, test, settings) for name in settings.attacks}
    detector = SPELLERS[crafting.trials.paradigm].detector.load().of(crafting, settings)
    watcher, rows, trials = detector.watching(test), [], []
    false_alarms = {"false_alarm_rate": detector.alarm_rate(watcher, test.blank())}
    for point in (point for curve in by_attack.values() for point in curve):
        alarms = {"detection_rate": detector.alarm_rate(watcher, point.templates)} | false_alarms
        for scored in point.scored:
            rows.append(scored.means() | point.columns | alarms)
            trials.append(scored.by_trial().assign(trial_spr_db=point.columns["trial_spr_db"]))
    works = "margin" in by_attack and can_take_over(by_attack["margin"], crafting, test, settings)
    return pd.DataFrame(rows).assign(margin_works=works), pd.concat(trials, ignore_index=True)
