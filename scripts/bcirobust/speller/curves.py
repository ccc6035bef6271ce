"""Scores and detection against the energy budget."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd
from tqdm import tqdm

from bcirobust.speller.detectors.detector import Detector
from bcirobust.speller.evaluation import Scored
from bcirobust.speller.loading import Attack
from bcirobust.speller.speller import Speller


def curves(
    crafting: Speller[Any],
    test: Speller[Any],
    attacks: Mapping[str, Attack],
    detector: Detector,
    *,
    budgets_db: Sequence[float],
) -> pd.DataFrame:
    """Every attack is crafted anew for every budget."""
    rows, watcher = [], detector.watching(test)
    clean = {"false_alarm_rate": detector.alarm_rate(watcher, test.blank())}
    for name, budget in tqdm(list(product(attacks, sorted(budgets_db))), unit="budget"):
        templates = attacks[name](crafting, budget)
        point = {
            "trial_spr_db": float(budget),
            "detection_rate": detector.alarm_rate(watcher, templates),
        }
        rows += [
            Scored(name, o, test.trials).means() | point | clean for o in test.attacked(templates)
        ]
    return pd.DataFrame(rows)
