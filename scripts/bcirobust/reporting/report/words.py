"""What the findings of all paradigms share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from bcirobust.errors import listed
from bcirobust.reporting.tables.pooling import most_repeats, overall

Tables = Mapping[str, pd.DataFrame]
"""One dataset's, by name."""
MOST_NAMED = 12


class Finding(str):
    """A sentence, with the table and the figure that it comes from."""

    table: str
    figure: str


def sourced(sentences: Iterable[str], table: str, figure: str = "") -> Iterator[Finding]:
    for finding in map(Finding, sentences):
        finding.table, finding.figure = table, figure
        yield finding


def extremes(name: str, values: pd.Series, form: str) -> Iterator[str]:
    """`values` are by subject."""
    if (values := values.dropna()).nunique() > 1:
        low, high = (
            f"{form.format(values[s])} (subject {s})" for s in (values.idxmin(), values.idxmax())
        )
        yield f"By subject, {name} runs from {low} to {high}."


def headline_rows(tables: Tables, name: str) -> list[Any]:
    """Those that stand for the dataset: the mean over its subjects, at its most repeats."""
    table = tables[name]
    if table.empty:
        return []
    return list(overall(most_repeats(table) if "repeats" in table else table).itertuples())


def subjects(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
    return f"subject{'s' * (len(names) > 1)} {', '.join(names[:MOST_NAMED])}{more}"


def training_of(row: Any) -> str:
    """Of an imagery row. No recipe of ours is behind a decoder that was trained elsewhere."""
    return "trained elsewhere" if row.protocol == "trained" else f"{row.recipe}, {row.protocol}"


def decoder_name(row: Any) -> str:
    return f"{row.model} ({training_of(row)})"


def by_sentence(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """From (subject, sentence) pairs, each sentence once with the subjects that it is about."""
    grouped: dict[str, list[str]] = {}
    for subject, sentence in pairs:
        grouped.setdefault(sentence, []).append(subject)
    return grouped


def missing(failures: Iterable[Mapping[str, str]]) -> Iterator[str]:
    """One sentence for each decoder that has failed, with its first cause."""
    causes: dict[str, str] = {}
    for failure in failures:
        causes.setdefault(failure["decoder"], failure["cause"].partition(": ")[2])
    for decoder, cause in causes.items():
        yield f"{decoder} is missing from every table and figure of this dataset: {cause}"


def trained_elsewhere(decoders: Iterable[str], has_protocols: bool) -> Iterator[str]:
    for decoder in decoders:
        yield (
            f"{decoder} was trained elsewhere, and we cannot know on what. If it has seen these "
            "test trials, its scores are too high."
            + " It is the same decoder under every protocol, so it has no drop."
            * has_protocols
        )


def left_out(receipts: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    totals = {r["subject"]: sum(count["n_left_out"] for count in r["counts"]) for r in receipts}
    if lost := [f"{n} of subject {subject}" for subject, n in totals.items() if n]:
        yield (
            f"Trials were left out: {listed(lost, MOST_NAMED)}. The notes say why, and "
            "tables/trial_counts.csv has them by class."
        )
