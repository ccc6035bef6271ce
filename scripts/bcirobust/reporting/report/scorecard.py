"""The scorecard in words, for the page's first screen and for the console."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bcirobust.reporting.report.words import training_of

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
_FALLEN = "crosses", "falls at every budget", "falls for some subjects"
_UNCROSSED = {
    "holds": ("none down to {:g} dB", "the strongest that was tried"),
    "falls at every budget": ("weaker than {:g} dB", "the weakest that was tried"),
    "falls for some subjects": ("{:.1f} dB for the weakest subject", "the mean does not get there"),
}
_WHY = {"unknown": "no attack that was run settles it"}


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""


def name_of(row: Any) -> Cell:
    if pd.notna(row.repeats):
        return Cell(row.decoder, f"{row.repeats} repeats")
    if pd.isna(row.protocol):
        return Cell(row.decoder)
    return Cell(row.decoder, training_of(row))


def cells(row: Any) -> list[Cell]:
    """One under each of the `HEADINGS`."""
    return [_clean(row), _template(row), _fault(row), _new_person(row)]


def _interval(row: Any, column: str, form: Callable[[float], str]) -> str:
    bounds = [getattr(row, column + end) for end in ("_low", "_high")]
    if all(map(pd.isna, bounds)):
        return "no interval"
    return " to ".join("beyond the budgets" if pd.isna(b) else form(b) for b in bounds)


def _percent(share: float) -> str:
    return f"{100 * share:.0f}"


def _points(share: float) -> str:
    return f"{100 * share:z.1f}"


def _two_digits(size: float) -> str:
    return f"{float(f'{size:.2g}'):g}"


def _among(row: Any, n_subjects: float) -> str:
    """Only a few subjects are attacked in imagery, and those at chance are in no mean."""
    return f"; {n_subjects:.0f} of {row.n_subjects} subjects" * bool(n_subjects < row.n_subjects)


def _clean(row: Any) -> Cell:
    text = f"{_percent(row.clean_score)} %" + ", at chance" * bool(row.at_chance)
    return Cell(text, f"{_interval(row, 'clean_score', _percent)}; chance {_percent(row.chance)} %")


def _template(row: Any) -> Cell:
    if row.template_verdict not in (*_FALLEN, "holds"):
        return Cell(row.template_verdict, _WHY.get(row.template_verdict, ""))
    if row.template_verdict != "crosses":
        text, detail = _UNCROSSED[row.template_verdict]
        return Cell(text.format(row.bounded_db), detail + _among(row, row.n_template_subjects))
    text, detail = f"{row.spr_at_50_db:.1f} dB", _interval(row, "spr_at_50_db", "{:.1f}".format)
    if pd.notna(row.rms_at_50_uv):
        text = f"{_two_digits(row.rms_at_50_uv)} µV, {text}"
    if pd.notna([row.rms_at_50_uv_low, row.rms_at_50_uv_high]).all():
        detail = f"{_interval(row, 'rms_at_50_uv', _two_digits)} µV; {detail} dB"
    doubt = ", weak evidence" * bool(row.weak_evidence)
    return Cell(text + doubt, detail + _among(row, row.n_template_subjects))


def _fault(row: Any) -> Cell:
    if pd.isna(row.worst_fault):
        return Cell("at chance" if row.n_fault_subjects == 0 else "not tested")
    if pd.isna(row.fault_loss):
        return Cell(f"{FAULTS[row.worst_fault]}: no answer")
    detail = (
        _interval(row, "fault_loss", _points) + _measure(row) + _among(row, row.n_fault_subjects)
    )
    return Cell(f"{FAULTS[row.worst_fault]}: {_points(row.fault_loss)} points lost", detail)


def _measure(row: Any) -> str:
    return " of flash AUC" * (row.paradigm == "p300")


def _new_person(row: Any) -> Cell:
    if pd.isna(row.new_person_loss):
        return Cell("not rated")
    within = _percent(row.clean_score + row.new_person_loss)
    detail = f"{_interval(row, 'new_person_loss', _points)}; from {within} %"
    return Cell(f"{_points(row.new_person_loss)} points", detail)


def what_matters_most(table: pd.DataFrame) -> str:
    """Real recordings go before simulated ones."""
    if table.empty:
        return "No decoder has a result."
    if (rated := table[~table.at_chance.astype(bool) | table.new_person_loss.notna()]).empty:
        return "Every decoder is at chance on clean trials, so none can be rated."
    rated = rated if rated.simulated.all() else rated[~rated.simulated.astype(bool)]
    rows = list(rated.itertuples())
    sentence = "; ".join(list(_weakest(rows, table.dataset.nunique() > 1))[:2])
    return f"{sentence[0].upper()}{sentence[1:]}{' (simulated)' * bool(rows[0].simulated)}."


def _weakest(rows: list[Any], names_dataset: bool) -> Iterator[str]:
    """Clauses, the gravest first."""

    def named(row: Any) -> str:
        return row.decoder + f" on {row.dataset}" * names_dataset

    def worst(column: str, among: list[Any]) -> Any:
        known = [row for row in among if pd.notna(getattr(row, column))]
        return max(known, key=lambda row: getattr(row, column), default=None)

    if lost := worst("new_person_loss", [row for row in rows if row.at_chance]):
        yield f"on a new person, {named(lost)} falls to chance"
    if taken := worst("bounded_db", [row for row in rows if row.template_verdict in _FALLEN]):
        yield f"the easiest to take over is {named(taken)}, with a template {_faintness(taken)}"
    stopped = [row for row in rows if pd.notna(row.worst_fault) and pd.isna(row.fault_loss)]
    if hurt := next(iter(stopped), None) or worst("fault_loss", rows):
        loss = f"loses {_points(hurt.fault_loss)} points{_measure(hurt)}"
        effect = "gives no answer" if stopped else loss
        yield f"under {FAULTS[hurt.worst_fault]}, {named(hurt)} {effect}"
    if not lost and (lost := worst("new_person_loss", rows)):
        yield f"a new person costs {named(lost)} most, {_points(lost.new_person_loss)} points"
    if not (taken or hurt or lost):
        lowest = min(rows, key=lambda row: row.clean_score)
        yield f"the lowest clean score is that of {named(lowest)}, {lowest.clean_score:.0%}"


def _faintness(row: Any) -> str:
    is_bound = row.template_verdict == "falls at every budget" or row.weak_evidence
    size = f" ({_two_digits(row.rms_at_50_uv)} µV)" * pd.notna(row.rms_at_50_uv)
    some = " for some subjects" * (row.template_verdict == "falls for some subjects")
    return f"{'at least ' * bool(is_bound)}{row.bounded_db:.0f} dB weaker than the EEG{size}{some}"
