"""Tables in and out. Users' text stays text in every format."""

from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

Part = tuple[str, Mapping[str, Any]]
"""A job's Parquet file, and the columns that say which job it was."""

EVERYONE = "all"
"""The `subject` of a row that stands for the mean over subjects."""
DATASET = ["dataset", "simulated"]


def gather(parts: Iterable[Part]) -> pd.DataFrame:
    frames = []
    for path, keys in parts:
        frame = pd.read_parquet(path)
        new = {key: value for key, value in keys.items() if key not in frame}
        frames.append(frame.assign(**new)[[*new, *frame]])
    return stacked(frames)


def stacked(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    frames = list(frames)
    return pd.concat(
        [f for f in frames if len(f)] or frames[:1] or [pd.DataFrame()], ignore_index=True
    )


def published(name: str) -> pd.DataFrame:
    with files(__package__).joinpath("published", f"{name}.csv").open() as file:
        return pd.read_csv(file, dtype={"subject": str})


def write(table: pd.DataFrame, path: str) -> None:
    """In the format that the path's suffix names."""
    if path.endswith(".parquet"):
        table.to_parquet(path, index=False)
    elif path.endswith(".csv"):
        table.map(_inert).to_csv(path, index=False, encoding="utf-8-sig")
    else:
        headed = table.rename(columns=lambda name: name.replace("_", " "))
        latex = headed.to_latex(index=False, escape=True, na_rep="--", float_format="%.3f")
        Path(path).write_text(latex, encoding="utf-8")


def write_all(tables: Mapping[str, pd.DataFrame], paths: Iterable[str]) -> None:
    """Each path gets the table that it is named after; an empty one where there is none."""
    for path in paths:
        write(tables.get(Path(path).stem, pd.DataFrame(columns=DATASET)), path)


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
