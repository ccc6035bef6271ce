"""The findings on everyday faults in plain words, from the tables."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from bcirobust.errors import listed
from bcirobust.reporting.report.words import Tables, sourced
from bcirobust.reporting.tables.faults import DECODER
from bcirobust.reporting.tables.scorecard import TOLD_SEVERITY

TRIFLE = 0.01


def findings(tables: Tables) -> Iterator[str]:
    if not (table := tables["fault_summary"]).empty:
        yield from sourced(_sentences(table), "fault_summary", "faults")


def _sentences(table: pd.DataFrame) -> Iterator[str]:
    told = table[(table.severity == TOLD_SEVERITY) & ~table.at_chance]
    for _, own in told.groupby(DECODER, dropna=False, sort=False):
        yield from _worst(own)
    for decoder, own in table[table.reason.str.startswith("stops")].groupby("decoder", sort=False):
        cause = own.reason.iloc[0].removeprefix("stops: ")
        who = " for some subjects" * bool(own.n_subjects.any())
        yield f"{decoder} gives no answer{who} under {_faults(own)}: {cause}"
    left_out = table[table.reason.str.startswith("not run") & (table.n_subjects == 0)]
    for reason, own in left_out.groupby("reason", sort=False):
        yield f"Not run, since {reason.removeprefix('not run: ')}: {_faults(own)}."


def _faults(rows: pd.DataFrame) -> str:
    """With their severities, unless it is all of them."""
    least = rows.groupby("fault", sort=False).severity.min()
    return ", ".join(f"{fault} from severity {n}" if n > 1 else fault for fault, n in least.items())


def _worst(rows: pd.DataFrame) -> Iterator[str]:
    """One that stops the decoder is worse than any of these, and has a sentence of its own."""
    if (scored := rows.dropna(subset="loss")).empty:
        return
    row: Any = next(scored.nlargest(1, "loss").itertuples())
    name = row.decoder + ("" if pd.isna(row.recipe) else f" ({row.recipe}, {row.protocol})")
    among = " that it answers under" * bool(rows.reason.str.startswith("stops").any())
    if row.loss < TRIFLE:
        tried = listed(scored.fault)
        yield f"At severity {TOLD_SEVERITY}, {name} loses less than a point to {tried}."
        return
    change = f"its score from {row.clean_score:.0%} to {row.score:.0%}"
    if pd.notna(row.flash_auc):
        change = (
            f"its flash AUC from {row.clean_flash_auc:.2f} to {row.flash_auc:.2f}, and {change}"
        )
    unit = "channel" if (row.size, row.unit) == (1, "channels") else row.unit
    yield (
        f"For {name}, the worst everyday fault{among} is {row.fault} ({row.size:.3g} {unit}), "
        f"which takes {change}."
    )
