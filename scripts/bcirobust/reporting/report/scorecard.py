"""The scorecard in words, for the page's first screen and for the console."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

HEADINGS = (
    "Clean score",
    "Template that takes over half of the trials",
    "Worst everyday fault",
    "Loss on a new person",
)
FAULTS = {
    "flat": "dead electrodes",
    "loose": "loose electrodes",
    "pop": "electrode pops",
    "blink": "blinks",
    "muscle": "muscle activity",
    "mains": "mains hum",
    "gain": "changed gains",
    "cap_shift": "a shifted cap",
    "markers": "late markers",
}


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""


def name_of(row: Any) -> Cell:
    return Cell(row.decoder, "" if pd.isna(row.protocol) else f"{row.recipe}, {row.protocol}")


def cells(row: Any) -> list[Cell]:
    """One under each of the `HEADINGS`."""
    return [_clean(row), _template(row), _fault(row), _new_person(row)]


def _interval(row: Any, column: str, form: str, factor: float = 1) -> str:
    bounds = [factor * getattr(row, column + end) for end in ("_low", "_high")]
    if all(map(pd.isna, bounds)):
        return "no interval"
    return " to ".join("open" if pd.isna(bound) else form.format(bound) for bound in bounds)


def _clean(row: Any) -> Cell:
    text = f"{100 * row.clean_score:.0f} %" + ", at chance" * bool(row.at_chance)
    return Cell(
        text, f"{_interval(row, 'clean_score', '{:.0f}', 100)}; chance {100 * row.chance:.0f} %"
    )


def _template(row: Any) -> Cell:
    if row.template_verdict == "holds":
        return Cell(f"none down to {row.bounded_db:g} dB")
    if row.template_verdict == "falls at every budget":
        return Cell(f"weaker than {row.bounded_db:g} dB", "the weakest that was tried")
    if row.template_verdict != "crosses":
        return Cell(row.template_verdict)
    text, detail = f"{row.spr_at_50_db:.1f} dB", _interval(row, "spr_at_50_db", "{:.1f} dB")
    if pd.notna(row.rms_at_50_uv):
        text = f"{row.rms_at_50_uv:.2g} µV, {text}"
        if pd.notna(row.rms_at_50_uv_low) or pd.notna(row.rms_at_50_uv_high):
            detail = f"{_interval(row, 'rms_at_50_uv', '{:.2g} µV')}; {detail}"
    detail = detail.replace(" µV to", " to").replace(" dB to", " to")
    return Cell(text + ", weak evidence" * bool(row.weak_evidence), detail)


def _fault(row: Any) -> Cell:
    if pd.isna(row.worst_fault):
        return Cell("at chance" if row.at_chance else "not tested")
    if pd.isna(row.fault_loss):
        return Cell(f"{FAULTS[row.worst_fault]}: no answer")
    detail = _interval(row, "fault_loss", "{:z.1f}", 100) + ", in flash AUC" * (
        row.paradigm == "p300"
    )
    return Cell(f"{FAULTS[row.worst_fault]}: {100 * row.fault_loss:z.1f} points lost", detail)


def _new_person(row: Any) -> Cell:
    if pd.isna(row.new_person_loss):
        return Cell("not rated")
    detail = _interval(row, "new_person_loss", "{:z.1f}", 100)
    return Cell(f"{100 * row.new_person_loss:z.1f} points", detail)


def what_matters_most(table: pd.DataFrame) -> str:
    """Real recordings go before simulated ones."""
    if table.empty:
        return "No decoder has a result."
    if (rated := table[~table.at_chance.astype(bool)]).empty:
        return "Every decoder is at chance on clean trials, so none can be rated."
    rated = rated if rated.simulated.all() else rated[~rated.simulated.astype(bool)]
    rows = list(rated.itertuples())
    sentence = "; ".join(list(_weakest(rows, table.dataset.nunique() > 1))[:2])
    return f"{sentence[0].upper()}{sentence[1:]}{' (simulated)' * bool(rows[0].simulated)}."


def _weakest(rows: list[Any], names_dataset: bool) -> Iterator[str]:
    def named(row: Any) -> str:
        return row.decoder + f" on {row.dataset}" * names_dataset

    def worst(column: str, among: list[Any]) -> Any:
        known = [row for row in among if pd.notna(getattr(row, column))]
        return max(known, key=lambda row: getattr(row, column), default=None)

    fallen = [row for row in rows if row.template_verdict in ("crosses", "falls at every budget")]
    if taken := worst("bounded_db", fallen):
        size = f" ({taken.rms_at_50_uv:.2g} µV)" * pd.notna(taken.rms_at_50_uv)
        yield (
            f"the easiest to take over is {named(taken)}, with a template "
            f"{taken.bounded_db:.0f} dB weaker than the EEG{size}"
        )
    stopped = [row for row in rows if pd.notna(row.worst_fault) and pd.isna(row.fault_loss)]
    if hurt := next(iter(stopped), None) or worst("fault_loss", rows):
        effect = "gives no answer" if stopped else f"loses {100 * hurt.fault_loss:z.1f} points"
        yield f"under {FAULTS[hurt.worst_fault]}, {named(hurt)} {effect}"
    if new := worst("new_person_loss", rows):
        yield f"a new person costs {named(new)} most, {100 * new.new_person_loss:z.1f} points"
    if not (taken or hurt or new):
        lowest = min(rows, key=lambda row: row.clean_score)
        yield f"the lowest clean score is that of {named(lowest)}, {lowest.clean_score:.0%}"
