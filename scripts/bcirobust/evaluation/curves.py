"""Scores and detection against the energy budget."""

from typing import Any

import pandas as pd

from bcirobust.evaluation.scoring import Scored
from bcirobust.progress import counted
from bcirobust.registry import ATTACKS, SPELLERS
from bcirobust.settings import SpellerSettings
from bcirobust.speller.speller import Speller

OVERWHELMING_DB = -10
"""A budget at which any working attack takes over."""


def curves(
    crafting: Speller[Any], test: Speller[Any], settings: SpellerSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The curves, and each trial's part in them. Every attack is crafted anew for every budget."""
    victim, paradigm = crafting.victim, crafting.trials.paradigm
    first_queries, budgets = victim.n_queries, sorted(map(float, settings.budgets_db))
    detector = SPELLERS[paradigm].detector.load().of(crafting, settings)
    watcher, rows, trials = detector.watching(test), [], []
    false_alarm_rate = detector.alarm_rate(watcher, test.blank())
    for name in settings.attacks:
        attack, before = ATTACKS[paradigm][name].load(), victim.n_queries
        crafted = {
            budget: attack(crafting, budget, settings) for budget in counted(budgets, "budget")
        }
        n_queries = first_queries + victim.n_queries - before
        for budget, templates in counted(crafted.items(), "budget"):
            point = {
                "trial_spr_db": budget,
                "template_rms_uv": crafting.microvolts(templates),
                "detection_rate": detector.alarm_rate(watcher, templates),
                "false_alarm_rate": false_alarm_rate,
                "access": victim.access,
                "n_queries": n_queries,
            }
            for scored in (Scored(name, outcome, test) for outcome in test.attacked(templates)):
                rows.append(scored.means() | point)
                trials.append(scored.by_trial().assign(trial_spr_db=budget))
    table = pd.DataFrame(rows)
    works = "margin" in settings.attacks and _can_take_over(table, crafting, test, settings)
    return table.assign(margin_works=works), pd.concat(trials, ignore_index=True)


def _can_take_over(
    table: pd.DataFrame, crafting: Speller[Any], test: Speller[Any], settings: SpellerSettings
) -> bool:
    """Tells a victim that holds at these budgets from an attack that gets nowhere at any."""
    if table.takeover[table.perturbation == "margin"].max() >= 0.5:
        return True
    margin = ATTACKS[crafting.trials.paradigm]["margin"].load()
    outcome = test.attacked(margin(crafting, OVERWHELMING_DB, settings))[-1]
    return Scored("margin", outcome, test).means()["takeover"] >= 0.5
