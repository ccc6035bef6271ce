"""What may void a dataset's numbers, in a few words each. It stands before the scorecard."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from bcirobust.errors import listed
from bcirobust.reporting.report.shortcuts import PARTS
from bcirobust.reporting.report.words import Tables, subjects
from bcirobust.reporting.tables.files import EVERYONE
from bcirobust.reporting.tables.pooling import most_repeats

FEW_TRIALS = 20


def caveats(
    tables: Tables, card: pd.DataFrame, audit: Mapping[str, Any], failed: Iterable[str]
) -> Iterator[str]:
    """`card` has the dataset's rows of the scorecard."""
    if failed := list(failed):
        yield f"{listed(failed)} failed, and has no row."
    if len(card):
        yield from _guessing(tables, card)
    if len(controls := tables.get("imagery_shortcuts", pd.DataFrame())):
        parts = dict.fromkeys(controls.control[controls.is_shortcut].map(PARTS))
        if parts:
            yield f"A shortcut: {' and '.join(parts)} can tell the class alone."
    if len(card) and (fewest := card.n_trials.min()) < FEW_TRIALS:
        yield f"Only {fewest} test trials, so the figures are rough."
    yield from left_out(audit)


def _guessing(tables: Tables, card: pd.DataFrame) -> Iterator[str]:
    if "imagery_scores" in tables:
        rows = tables["imagery_scores"].rename(columns={"model": "decoder"})
        rows = rows.merge(card[["decoder", "recipe", "protocol"]])
    else:
        rows = most_repeats(tables["speller_summary"]).rename(columns={"victim": "decoder"})
        rows = rows[(rows.perturbation == "none") & (rows.subject != EVERYONE)]
    guesses = rows.groupby(["decoder", "subject"], sort=False).at_chance.all().reset_index()
    cases = [
        f"{decoder} for {_who(list(own.subject), rows.subject.nunique())}"
        for decoder, own in guesses[guesses.at_chance].groupby("decoder", sort=False)
    ]
    if cases:
        yield f"At chance: {'; '.join(cases)}."


def _who(names: list[str], n_all: int) -> str:
    return subjects(names) if len(names) <= 3 else f"{len(names)} of {n_all} subjects"


def left_out(audit: Mapping[str, Any]) -> Iterator[str]:
    """Trials and channels. The console says the same as soon as the files are read."""
    receipts = audit["receipts"]
    lost = {r["subject"]: sum(count["n_left_out"] for count in r["counts"]) for r in receipts}
    if n_lost := sum(lost.values()):
        who = _who([name for name, n in lost.items() if n], len(receipts))
        yield f"{n_lost} trial{'s' * (n_lost > 1)} left out, of {who}."
    if dropping := [r for r in receipts if r["dropped"]]:
        names = listed((name for receipt in dropping for name in receipt["dropped"]), 6)
        who = _who([receipt["subject"] for receipt in dropping], len(receipts))
        yield f"Channels left out for {who}: {names}."
    if unshared := audit["unshared"]:
        yield f"Channels left out across subjects, since some lack them: {listed(unshared, 6)}."
