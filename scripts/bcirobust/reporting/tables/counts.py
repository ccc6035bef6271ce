"""The table that accounts for every cue."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd


def trial_counts(datasets: Sequence[Mapping[str, Any]], audits: Sequence[str]) -> pd.DataFrame:
    """`datasets` has the columns that describe each audit's dataset."""
    rows = [
        {**dataset, "subject": receipt["subject"], **count}
        for dataset, path in zip(datasets, audits, strict=True)
        for receipt in json.loads(Path(path).read_text())["receipts"]
        for count in receipt["counts"]
    ]
    return pd.DataFrame(rows).rename(columns={"label": "class"}).replace({"class": {"": "unknown"}})
