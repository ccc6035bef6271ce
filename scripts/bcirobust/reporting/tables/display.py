"""A table as people read it: headings in words, and one number format to a column."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

_HEADINGS = {
    "victim": "decoder",
    "model": "decoder",
    "perturbation": "attack",
    "values": "whose",
    "p_holm": "p, corrected",
    "seed_sd": "SD over seeds",
    "optimiser_ok": "attack converged",
    "best_score_unseen": "highest takeover unseen",
    "drop": "share of the margin lost",
    "n_all": "all trials",
    "n_calibration_windows": "calibration windows",
    "n_to_match": "trials to match",
    "n_to_beat_by_a_point": "trials to beat by a point",
}
_WORDS = {"spr": "SPR", "itr": "ITR (bits/min)", "auc": "AUC", "rms": "size", "f1": "F1", "n": ""}
_WORDS |= {
    "db": "(dB)",
    "uv": "(µV)",
    "ms": "(ms)",
    "hz": "(Hz)",
    "50": "half",
    "90": "nine in ten",
}
_LATEX = str.maketrans(
    {sign: rf"\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash ", "~": r"\textasciitilde ", "^": r"\textasciicircum "}
    | {"<": r"\textless ", ">": r"\textgreater ", "[": "{[}", "*": "{*}", "–": "--"}
)


def heading(column: str) -> str:
    if column.startswith("extra_db_"):
        column = f"extra_energy_{column.removeprefix('extra_db_')}_db"
    words = " ".join(_WORDS.get(word, word) for word in column.split("_"))
    return _HEADINGS.get(column, words.strip())


def formatter(name: str, values: pd.Series) -> Callable[[Any], str]:
    """For all of a column's values, and their bounds."""
    words, is_float = set(name.split("_")), pd.api.types.is_float_dtype(values)
    largest = values.abs().max() if is_float else 0
    digits = (
        1 if words & {"db", "ms", "hz", "size"} or largest >= 10 else 2 if "itr" in words else 3
    )
    if "uv" in words and values.min() > 0:
        digits = max(0, 1 - math.floor(math.log10(values.min())))

    def text(value: Any) -> str:
        if pd.isna(value):
            return "–"
        if pd.api.types.is_bool(value):
            return "yes" if value else "no"
        return f"{value:z.{digits}f}" if is_float else str(value)

    return text


def as_latex(table: pd.DataFrame) -> str:
    """It needs the package booktabs. Headings stand word under word, which keeps it narrow."""
    stacks = (r"\\".join(map(_escaped, heading(name).split())) for name in table)
    columns = [own.map(formatter(name, own)).map(_escaped) for name, own in table.items()]
    kinds = ("r" if pd.api.types.is_numeric_dtype(own) else "l" for _, own in table.items())
    lines = [
        rf"\begin{{tabular}}{{{''.join(kinds)}}}",
        r"\toprule",
        " & ".join(rf"\shortstack{{{stack}}}" for stack in stacks) + r" \\ \midrule",
        *(" & ".join(row) + r" \\" for row in zip(*columns, strict=True)),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return text.translate(_LATEX)
