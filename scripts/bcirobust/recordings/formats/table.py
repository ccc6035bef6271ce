"""A table in a text file, with messages that name the line."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import pandas as pd

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError

_DECIMAL_COMMA = re.compile(r"\s*[-+]?[\d.]+,\d+([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class Table:
    """A text file's head. Lines that start with % or # are comments."""

    path: str
    encoding: str
    comments: list[str]
    separator: str
    n_columns: int

    @classmethod
    def open(cls, path: str, encoding: str | None) -> Self:
        comments, encoding = [], encoding or "utf-8-sig"
        with Path(path).open(encoding=encoding) as file:
            while (line := file.readline()) and re.match(r"[%#]|[\s,;]*$", line):
                comments.append(line)
            rows = [row.strip() for row in (line, *islice(file, 20)) if row.strip()] or [""]
        separator = max("\t;,", key=lambda mark: min(row.count(mark) for row in rows))
        separator = separator if separator in line else r"\s+"
        names = pd.Series([name.strip() for name in re.split(separator, rows[0])])
        n_cells = len(re.split(separator, rows[-1]))
        is_title = (names != "").sum() <= n_cells / 2 or not re.search(separator, rows[-1])
        if is_title or pd.to_numeric(names, errors="coerce").notna().mean() > 0.5:
            raise InputError(
                f"{path}, line {len(comments) + 1}: should name the columns, but reads "
                f"{rows[0][:60]!r}. Add that row, or start any title row above it with %"
            )
        return cls(path, encoding, comments, separator, len(names))

    def load(self, dtype: type | None = None) -> pd.DataFrame:
        """Indexed by line number, not counting blank lines."""
        frame = pd.read_csv(
            self.path,
            sep=self.separator,
            skiprows=len(self.comments),
            encoding=self.encoding,
            dtype=dtype,
            index_col=False,
            skipinitialspace=True,
            low_memory=False,
        )
        frame.index += len(self.comments) + 2
        return frame.rename(columns=str.strip).loc[: frame.last_valid_index()]

    def numbers(self, column: pd.Series) -> FloatArray:
        numbers = pd.to_numeric(column, errors="coerce")
        for line, value in column[numbers.isna() & column.notna()].head(1).items():
            cure = (
                "Save the file with decimal points"
                if _DECIMAL_COMMA.fullmatch(value)
                else "Correct or delete that line"
            )
            raise InputError(
                f"{self.path}, line {line}: {value!r} under '{column.name}' is not a number. {cure}"
            )
        return numbers.to_numpy(float)


def holds_words(column: pd.Series) -> bool:
    """Rather than numbers with a slip among them."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    values = column.dropna().astype(str).drop_duplicates().head(1000)
    return bool(values.str.fullmatch(r"[-+−\d\s.,'eE]+").mean() <= 0.5)
