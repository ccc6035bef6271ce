"""What a defence adds, and what the detector sees."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bcirobust.evaluation.statistics import FEWEST
from bcirobust.reporting.tables.crossings import COARSE_DB


def defence(row: Any) -> str:
    if row.verdict.startswith("unknown"):
        return f"Whether {row.victim} defends {row.undefended} is {row.verdict}."
    verdict = row.verdict
    if row.n_subjects > 1:
        n_unknown = row.n_subjects - row.n_helped - row.n_failed
        counts = {"works": row.n_helped, "fails": row.n_failed, "is unknown": n_unknown}
        shares = " and ".join(f"{words} for {n}" for words, n in counts.items() if n)
        verdict = f"{shares} of {row.n_subjects} subjects"
        verdict = (
            f"helps all {row.n_subjects} subjects" if row.n_helped == row.n_subjects else verdict
        )
    if pd.notna(row.extra_db_at_50):
        extra = row.extra_db_at_50
        energy = (
            f"needs {f'roughly {extra:+.0f}' if row.is_rough else f'{extra:+.1f}'} dB of energy"
        )
    elif pd.notna(row.least_extra_db):
        energy = f"needs at least {row.least_extra_db:+.1f} dB of energy"
    else:
        energy = "does not always need more energy"
    cost = f"the clean score changes by {0 - 100 * row.clean_score_lost:+.1f} points"
    if pd.notna(row.flash_auc_lost):
        cost += f" and the flash AUC by {0 - row.flash_auc_lost:+.3f}"
    if pd.notna(row.ridge_cost):
        cost += (
            f", of which {100 * row.background_gain:+z.1f} come from subtracting the background "
            f"and {-100 * row.ridge_cost:+z.1f} from the ridge"
        )
    return (
        f"As a defence, {row.victim} {verdict}. Compared with {row.undefended}"
        f"{', on average,' if row.n_subjects > 1 else ','} an attacker who knows it {energy}, and "
        f"{cost}."
    )


def detection(crossings: Mapping[str, Any], alarms: Mapping[str, Any]) -> str:
    """Against the strongest attack. Both have one victim's rows by attack."""
    first = next(iter(alarms.values()))
    sentence = (
        f"Watching {first.victim}, with {first.false_alarm_rate:.0%} false alarms on clean test "
        f"windows, the detector {_verdict(crossings, alarms)}."
    )
    if "evasive" not in alarms:
        sentence += " No attack that tries to evade it was run."
    if (least := 1 / (first.n_calibration_windows + 1)) > first.false_alarms_set:
        sentence += (
            f" {first.n_calibration_windows:.0f} calibration windows are too few for "
            f"{100 * first.false_alarms_set:g} % false alarms: they can only keep those "
            f"within {100 * least:.2g} %."
        )
    return sentence


def _verdict(crossings: Mapping[str, Any], alarms: Mapping[str, Any]) -> str:
    if all(row.highest_takeover < 0.5 for row in crossings.values()):
        return "cannot be rated: no attack takes over half of all trials"
    if unseen := [row for row in alarms.values() if row.best_score_unseen >= 0.5]:
        worst = max(unseen, key=lambda row: row.best_score_unseen)
        return (
            f"fails against {worst.perturbation}, which takes over up to "
            f"{worst.best_score_unseen:.0%} of the trials while most windows raise no alarm"
        )
    winning = [name for name, row in crossings.items() if row.highest_takeover >= 0.5]
    if open_ended := [name for name in winning if pd.isna(alarms[name].detection_at_50)]:
        return (
            f"catches most windows of {open_ended[0]} at the budgets tried, but a weaker "
            "template may still take over"
        )
    strongest = max(winning, key=lambda name: crossings[name].spr_at_50_db)
    least_seen = min(winning, key=lambda name: alarms[name].detection_at_50)
    at = crossings[strongest]
    where = f"of the windows where {strongest}, the strongest attack, takes over half of the trials"
    is_rough = at.grid_at_50_db > COARSE_DB or at.n_trials < FEWEST
    caught, fewest = (
        round(alarms[name].detection_at_50, 1 if is_rough else 2)
        for name in (strongest, least_seen)
    )
    other = f", and only {fewest:.0%} where {least_seen} does" * bool(fewest < caught)
    if is_rough:
        hint = "closer budgets or more trials would tell"
        return f"catches very roughly {caught:.0%} {where}{other}; {hint}"
    return f"catches {caught:.0%} {where}{other}"
