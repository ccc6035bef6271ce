"""What a motor-imagery accuracy is made of, in plain words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from bcirobust.errors import listed
from bcirobust.reporting.report.words import Tables, decoder_name, sourced
from bcirobust.reporting.tables.files import EVERYONE
from bcirobust.reporting.tables.shortcuts import SUSPECTS

PARTS = {
    "all": "all channels",
    "eyes": "the channels beside the eyes",
    "occipital": "the channels over the visual cortex",
    "motor": "the motor channels",
    "first_second": "the first second",
    "before_cue": "the second before the cue",
}
_CAUSES = {
    "eyes": "A decoder may be reading eye movements, and not imagery.",
    "occipital": "A decoder may be reading where the person looks or attends, and not imagery.",
    "first_second": "A decoder may be reading the response to the cue, and not imagery.",
    "before_cue": "The class can be told before it is shown, as from the trials' order or a drift.",
}
_MOST_TELLING = ("loso_all", "loso", "pooled", "within")


def _by_protocol(table: pd.DataFrame) -> list[pd.DataFrame]:
    """From the protocol with the most trials of a new person."""
    if table.empty:
        return []
    own = (table[table.protocol == protocol] for protocol in _MOST_TELLING)
    return [rows.set_index("control") for rows in own if len(rows)]


def warnings(tables: Tables) -> Iterator[str]:
    """Each shortcut once."""
    found: dict[str, str] = {}
    for rows in _by_protocol(tables["imagery_shortcuts"]):
        yardstick = "motor" if pd.notna(rows.accuracy["motor"]) else "all"
        for control, row in rows[rows.is_shortcut].iterrows():
            amount = "more than" if row.accuracy > rows.accuracy[yardstick] + 0.05 else "as much as"
            beside = f"{amount} from {PARTS[yardstick]} ({rows.accuracy[yardstick]:.0%})"
            beside = f"where chance is {row.chance:.0%}" if control == "before_cue" else beside
            found.setdefault(
                control,
                f"Shortcut: from {PARTS[control]} alone, a control decoder scores "
                f"{row.accuracy:.0%} ({row.protocol}), {beside}. {_CAUSES[control]}",
            )
    yield from found.values()


def findings(tables: Tables) -> Iterator[str]:
    yield from sourced(_controls(tables), "imagery_shortcuts", "shortcuts")
    yield from sourced(_regions(tables["imagery_regions"]), "imagery_regions")


def _controls(tables: Tables) -> Iterator[str]:
    for rows in _by_protocol(tables["imagery_shortcuts"])[:1]:
        if len(run := rows[rows.reason.isna()]):
            each = "; ".join(_control(row, run.n_subjects.max()) for row in run.itertuples())
            verdict = "" if tables["imagery_shortcuts"].is_shortcut.any() else _all_clear(run)
            yield f"Control decoders score, under {run.protocol.iloc[0]}: {each}.{verdict}"
        for reason, own in rows.groupby("reason", sort=False):
            yield f"Control not run, since {reason.removeprefix('not run: ')}: {listed(own.index)}."


def _control(row: Any, n_subjects: int) -> str:
    some = f" for {row.n_subjects} of {n_subjects} subjects" * bool(row.n_subjects < n_subjects)
    return f"{PARTS[row.Index]} {row.accuracy:.0%}{some}{' (at chance)' * row.at_chance}"


def _all_clear(run: pd.DataFrame) -> str:
    """Only where the suspects stay clearly below the part that should carry the class."""
    yardstick = run.accuracy.get("motor", run.accuracy.get("all"))
    suspects = run[run.index.isin(SUSPECTS)]
    if doubts := [PARTS[name] for name in suspects.index[~(suspects.accuracy_high < yardstick)]]:
        return f" These trials cannot rule out a shortcut in {' or '.join(doubts)}."
    return " None of these is a shortcut."


def _regions(table: pd.DataFrame) -> Iterator[str]:
    if table.empty:
        return
    means = table[(table.subject == EVERYONE) & table.reason.isna() & ~table.at_chance]
    for _, own in means.groupby("model", sort=False):
        first: Any = own.iloc[0]
        rows = own[(own.recipe == first.recipe) & (own.protocol == first.protocol)]
        each = "; ".join(f"{PARTS[r.region]} {-100 * r.loss:+z.0f}" for r in rows.itertuples())
        yield (f"{decoder_name(first)} changes by so many points with one part taken away: {each}.")
