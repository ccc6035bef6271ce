"""Tables in and out. Users' text stays text in every format."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from bcirobust.frames import stacked
from bcirobust.reporting.tables.display import as_latex

Part = tuple[str, Mapping[str, Any]]
"""A job's Parquet file, and the columns that say which job it was."""

EVERYONE = "all"
"""The `subject` of a row that stands for the mean over subjects."""
DATASET = ["dataset", "simulated"]


def of_sound_decoders(parts: Mapping[str, Sequence[Part]], column: str) -> dict[str, list[Part]]:
    """Without a decoder's parts of a dataset if any is empty, as a failed job leaves it.

    A mean over the subjects for whom it happened to work would mislead.
    """
    every = [part for own in parts.values() for part in own]
    failed = {
        (keys["dataset"], keys[column]) for path, keys in every if not Path(path).stat().st_size
    }
    return {
        kind: [(path, keys) for path, keys in own if (keys["dataset"], keys[column]) not in failed]
        for kind, own in parts.items()
    }


def gather(parts: Iterable[Part]) -> pd.DataFrame:
    return stacked(marked(pd.read_parquet(path), keys) for path, keys in parts)


def read_all(paths: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, pd.DataFrame]]:
    """Each paradigm's tables by name."""
    return {
        paradigm: {name: pd.read_parquet(path) for name, path in own.items()}
        for paradigm, own in paths.items()
    }


def marked(frame: pd.DataFrame, keys: Mapping[str, Any]) -> pd.DataFrame:
    """With these columns in front, unless it has them."""
    new = {key: value for key, value in keys.items() if key not in frame}
    return frame.assign(**new)[[*new, *frame]]


def published(name: str) -> pd.DataFrame:
    with files(__package__).joinpath("published", f"{name}.csv").open() as file:
        return pd.read_csv(file, dtype={"subject": str})


def write(table: pd.DataFrame, path: str) -> None:
    """In the format that the path's suffix names."""
    if path.endswith(".parquet"):
        table.to_parquet(path, index=False)
    elif path.endswith(".csv"):
        as_text(table).to_csv(path, index=False, encoding="utf-8-sig")
    else:
        Path(path).write_text(as_latex(table), encoding="utf-8")


def write_all(tables: Mapping[str, pd.DataFrame], paths: Iterable[str]) -> None:
    """Each path gets the table that it is named after; an empty one where there is none."""
    for path in paths:
        write(tables.get(Path(path).stem, pd.DataFrame(columns=DATASET)), path)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.map(_inert)


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
