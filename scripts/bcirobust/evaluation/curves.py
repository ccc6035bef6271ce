"""Scores and detection against the energy budget."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd
from tqdm import tqdm

from bcirobust.evaluation.detectors.detector import Detector
from bcirobust.evaluation.scoring import Scored
from bcirobust.speller.loading import Attack
from bcirobust.speller.speller import Speller

OVERWHELMING_DB = -10
"""A budget at which any working attack takes over."""


def curves(
    crafting: Speller[Any],
    test: Speller[Any],
    attacks: Mapping[str, Attack],
    detector: Detector,
    *,
    budgets_db: Sequence[float],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The curves, and each trial's part in them. Every attack is crafted anew for every budget."""
    rows, trials, watcher = [], [], detector.watching(test)
    false_alarm_rate = detector.alarm_rate(watcher, test.blank())
    for name, budget in tqdm(list(product(attacks, sorted(budgets_db))), unit="budget"):
        templates = attacks[name](crafting, budget)
        point = {
            "trial_spr_db": float(budget),
            "template_rms_uv": crafting.microvolts(templates),
            "detection_rate": detector.alarm_rate(watcher, templates),
            "false_alarm_rate": false_alarm_rate,
        }
        for scored in (Scored(name, outcome, test) for outcome in test.attacked(templates)):
            rows.append(scored.means() | point)
            trials.append(scored.by_trial().assign(trial_spr_db=float(budget)))
    table = pd.DataFrame(rows)
    works = "margin" in attacks and _can_take_over(table, attacks["margin"], crafting, test)
    return table.assign(margin_works=works), pd.concat(trials, ignore_index=True)


def _can_take_over(
    table: pd.DataFrame, margin: Attack, crafting: Speller[Any], test: Speller[Any]
) -> bool:
    """Tells a victim that holds at these budgets from an attack that gets nowhere at any."""
    if table.takeover[table.perturbation == "margin"].max() >= 0.5:
        return True
    outcome = test.attacked(margin(crafting, OVERWHELMING_DB))[-1]
    return Scored("margin", outcome, test).means()["takeover"] >= 0.5
