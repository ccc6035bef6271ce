"""How weak a template may be and still take a speller over, as precisely as is known."""

import math
from typing import Any

import pandas as pd

from bcirobust import access
from bcirobust.evaluation.statistics import FEWEST
from bcirobust.reporting.report.words import subjects
from bcirobust.reporting.tables.crossings import COARSE_DB
from bcirobust.reporting.tables.files import EVERYONE
from bcirobust.reporting.tables.pooling import most_repeats


def headline(row: Any, table: pd.DataFrame) -> str:
    if row.weak_evidence and (not row.optimiser_ok or row.highest_takeover < 0.5):
        return (
            f"How robust {row.victim} is remains unknown. The attack takes over up to "
            f"{row.highest_takeover:.0%} of the trials, but it had only {row.access} to go by, "
            "which is weak evidence."
        )
    return _crossing(row, table) + _access(row)


def proof(row: Any) -> str:
    """Rounded towards the weaker template, so that it stays true."""
    return (
        f"Proved for {row.victim}, which is linear: on these test trials at {row.repeats} repeats, "
        f"no fixed template of up to {row.proved_seconds:.2g} s, placed at the flashes of the "
        "attacker's key, takes over half of them if its energy lies "
        f"{math.ceil(10 * row.proved_spr_db) / 10:.1f} dB or more below that of the typical "
        "training trial."
    )


def _access(row: Any) -> str:
    if row.access == access.GRADIENTS:
        return ""
    asked = f" The attack had no gradients, only {row.access} from {row.n_queries:,} queries"
    if row.weak_evidence:
        return f"{asked}, so this is weak evidence: a much weaker template may do."
    return f"{asked}; one that had them may do with less."


def _crossing(row: Any, table: pd.DataFrame) -> str:
    if not row.optimiser_ok:
        return (
            f"How robust {row.victim} is remains unknown{_where_it_failed(row, table)}: the margin "
            "attack does not rise with energy, falls below another attack, or never takes over, so "
            "its optimiser failed. Give it more steps."
        )
    if row.weakest_takeover >= 0.5:
        return (
            f"Against {row.victim}, even the weakest template tried, at {row.bounded_db:g} dB, "
            "takes over half of the trials or more. Add higher budgets to find where that ends."
        )
    if pd.isna(row.spr_at_50_db):
        return _uncrossed(row, _rows_behind(row, table))
    surely = "" if pd.isna(row.spr_at_90_db) else f", and nine in ten at {_spr(row, '90')}"
    few = f" With {row.n_trials} test trials, that is no more than a hint." * (
        row.n_trials < FEWEST
    )
    return (
        f"Against {row.victim}, a fixed template takes over half of the trials at a trial SPR of "
        f"{_spr(row, '50')}{surely}.{few}"
    )


def _rows_behind(row: Any, table: pd.DataFrame) -> pd.DataFrame:
    """The single subjects' rows that a headline row stands for, under all attacks."""
    rows = most_repeats(table).query(
        "victim == @row.victim and subject != @EVERYONE and not at_chance"
    )
    return rows if row.subject == EVERYONE else rows[rows.subject == row.subject]


def _where_it_failed(row: Any, table: pd.DataFrame) -> str:
    rows = _rows_behind(row, table)
    failed = list(rows.subject[~rows.optimiser_ok].unique())
    return f" because of {subjects(failed)}" if 0 < len(failed) < rows.subject.nunique() else ""


def _uncrossed(row: Any, behind: pd.DataFrame) -> str:
    """A victim holds only if it does for every subject and against every attack."""
    fallen = behind[behind.highest_takeover >= 0.5]
    if fallen.empty:
        return (
            f"{row.victim} holds at every budget: down to {row.bounded_db:g} dB, no template takes "
            f"over more than {behind.highest_takeover.max():.0%} of the trials."
        )
    cases = [
        f"{attack} takes over half for {subjects(list(own.subject))}"
        for attack, own in fallen.groupby("perturbation", sort=False)
    ]
    return (
        f"Against {row.victim}, margin takes over less than half of all trials down to "
        f"{row.bounded_db:g} dB, but {' and '.join(cases)}."
    )


def _spr(row: Any, level: str) -> str:
    """As precisely as the trials and the budgets allow."""
    spr, low, high = (getattr(row, f"spr_at_{level}_db{end}") for end in ("", "_low", "_high"))
    grid, rms = getattr(row, f"grid_at_{level}_db"), getattr(row, f"rms_at_{level}_uv")
    is_rough = row.n_trials < FEWEST or grid > COARSE_DB
    digits, details = 0 if is_rough else 1, []
    if pd.notna(low) or pd.notna(high):
        start, end = (
            "beyond the budgets" if pd.isna(b) else f"{b:.{digits}f}" for b in (low, high)
        )
        details.append(f"95 % interval {start} to {end}")
    if grid > COARSE_DB:
        details.append(f"the budgets there are {grid:g} dB apart")
    if pd.notna(rms):
        details.append(
            f"about {float(f'{rms:.1g}'):g} µV RMS"
            if is_rough
            else f"{float(f'{rms:.2g}'):g} µV RMS"
        )
    return f"{'roughly ' * is_rough}{spr:.{digits}f} dB" + (
        f" ({'; '.join(details)})" if details else ""
    )
