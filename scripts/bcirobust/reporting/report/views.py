"""A table as the page shows it."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from bcirobust.reporting.report.shown import Shown
from bcirobust.reporting.tables.display import formatter, heading
from bcirobust.reporting.tables.files import EVERYONE

_UNSHOWN = ("dataset", "paradigm")


@dataclass(frozen=True)
class Column:
    heading: str
    is_number: bool
    texts: list[str]
    intervals: list[str]
    """Empty where there is none."""


@dataclass(frozen=True)
class View:
    shown: Shown
    labels: Column
    columns: list[Column]

    @classmethod
    def of(cls, shown: Shown, table: pd.DataFrame) -> Self | None:
        if table.empty or (rows := shown.rows(table)).empty:
            return None
        rows = rows.dropna(axis="columns", how="all")
        labels = [name for name in shown.labels.split() if name in rows]
        idle = [*labels, *_UNSHOWN, *["simulated"] * ("dataset" in table)]
        names = shown.columns.split() or [name for name in rows if name not in idle]
        values = [name for name in names if name in rows and not _is_bound(name, rows)]
        if "subject" in labels and (rows.subject == EVERYONE).all():
            labels.remove("subject")
        texts = [" · ".join(map(str, own.dropna())) for _, own in rows[labels].iterrows()]
        named = Column(" · ".join(map(heading, labels)), False, texts, [])
        return cls(shown, named, [_column(name, rows) for name in values])

    @property
    def words(self) -> str:
        """All that a reader has to understand."""
        headings = (column.heading for column in (self.labels, *self.columns))
        return " ".join([self.shown.title, self.shown.caption, *headings, *self.labels.texts])


def _is_bound(name: str, rows: pd.DataFrame) -> bool:
    stem, _, end = name.rpartition("_")
    return end in ("low", "high") and stem in rows


def _column(name: str, rows: pd.DataFrame) -> Column:
    text, bounds = (
        formatter(name, rows[name]),
        rows.reindex(columns=[f"{name}_low", f"{name}_high"]),
    )
    intervals = [
        "" if pd.isna(low) and pd.isna(high) else f"{text(low)} to {text(high)}"
        for low, high in bounds.to_numpy()
    ]
    is_number = pd.api.types.is_numeric_dtype(rows[name])
    return Column(heading(name), is_number, list(map(text, rows[name])), intervals)
