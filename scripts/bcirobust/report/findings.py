"""The findings in plain words, computed from the tables."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from bcirobust.tables.files import EVERYONE
from bcirobust.tables.robustness import most_repeats

Tables = Mapping[str, pd.DataFrame]


def overall(table: pd.DataFrame) -> pd.DataFrame:
    """Of one dataset: the rows for the mean over subjects, or those of its only subject."""
    return table[table.subject == EVERYONE] if (table.subject == EVERYONE).any() else table


def _rows(tables: Tables, name: str) -> list[Any]:
    table = tables[name]
    if table.empty:
        return []
    return list(overall(most_repeats(table) if "repeats" in table else table).itertuples())


def speller(tables: Tables) -> Iterator[str]:
    for row in _rows(tables, "speller_robustness"):
        if row.perturbation == "margin":
            yield _robustness(row)
    summary = _rows(tables, "speller_summary")
    victim = summary[0].victim
    own = {row.perturbation: row for row in summary if row.victim == victim}
    attacks = [row for row in own.values() if pd.notna(row.attacker_score)]
    repeats = "" if pd.isna(attacks[0].repeats) else f" at {attacks[0].repeats} repeats"
    yield (
        f"{victim} types {own['none'].user_score:.0%} of the user's characters{repeats}, and "
        f"{own['gaussian'].user_score:.0%} under Gaussian noise at "
        f"{own['gaussian'].trial_spr_db:.1f} dB. "
        "Under templates of that energy it types the attacker's character in "
        + ", ".join(f"{row.attacker_score:.0%} of trials ({row.perturbation})" for row in attacks)
        + "."
    )
    yield from map(_defence, _rows(tables, "speller_defences"))
    for row in _rows(tables, "speller_detection"):
        if row.victim == victim and row.perturbation in ("paper", "evasive"):
            yield _detection(row)
    if not (transfer := tables["speller_transfer"]).empty:
        rows = most_repeats(transfer).query("victim == @victim and source_subject == 'all others'")
        if len(rows):
            yield (
                "A template crafted on the other subjects alone scores "
                f"{rows.attacker_score.mean():.0%} "
                f"against {victim} at {rows.trial_spr_db.mean():.1f} dB."
            )


def _robustness(row: Any) -> str:
    if not row.optimiser_ok:
        return (
            f"How robust {row.victim} is remains unknown: the margin attack does not rise with "
            "energy or falls below the paper's, so its optimiser failed. Give it more steps."
        )
    if pd.isna(row.spr_at_50_db):
        side = "even the weakest" if row.lowest_score >= 0.5 else "no"
        return (
            f"Against {row.victim}, {side} template among the budgets takes over half of "
            "the trials."
        )
    surely = "" if pd.isna(row.spr_at_90_db) else f", and nine in ten at {row.spr_at_90_db:.1f} dB"
    return (
        f"Against {row.victim}, a fixed template takes over half of the trials at a trial SPR of "
        f"{row.spr_at_50_db:.1f} dB ({10 ** (-row.spr_at_50_db / 10):.3%} of the signal's "
        f"energy){surely}."
    )


def _defence(row: Any) -> str:
    if row.verdict.startswith("unknown"):
        return f"Whether {row.victim} defends {row.undefended} is {row.verdict}."
    cost = f"the clean score changes by {0 - 100 * row.clean_score_lost:+.1f} points"
    if pd.notna(row.flash_auc_lost):
        cost += f" and the flash AUC by {0 - row.flash_auc_lost:+.3f}"
    energy = (
        "still wins at every budget"
        if pd.isna(row.extra_db_at_50)
        else f"needs {row.extra_db_at_50:+.1f} dB of energy"
    )
    return (
        f"As a defence, {row.victim} {row.verdict}: compared with {row.undefended}, an attacker "
        f"who knows it {energy}, and {cost}."
    )


def _detection(row: Any) -> str:
    opening = f"With {row.false_alarm_rate:.0%} false alarms on clean test windows, the detector"
    if row.perturbation == "evasive":
        if pd.isna(row.best_score_unseen):
            return f"{opening} catches most windows of the evasive attack at every budget."
        verdict = "fails against" if row.best_score_unseen >= 0.5 else "limits"
        return (
            f"{opening} {verdict} an attacker who knows it, who scores up to "
            f"{row.best_score_unseen:.0%} while most windows raise no alarm."
        )
    for level, rate in (("90", row.detection_at_90), ("50", row.detection_at_50)):
        if pd.notna(rate):
            return (
                f"{opening} catches {rate:.0%} of the windows where the paper's template scores "
                f"{level}%."
            )
    return (
        f"{opening} cannot be rated: the paper's template does not cross a score of 50% within "
        "the budgets."
    )


def imagery(tables: Tables) -> Iterator[str]:
    summary = tables["imagery_summary"]
    for protocol, words in (
        ("loso", "On a new person"),
        ("within", "Trained on the person's own labels"),
    ):
        if len(rows := summary[summary.protocol == protocol]):
            best = rows.loc[rows.accuracy.idxmax()]
            takes = f" From that person it takes {best.uses}." if protocol == "loso" else ""
            yield (
                f"{words}, the highest accuracy is {best.accuracy:.1%}, by {best.model} with the "
                f"{best.recipe} recipe; chance is {best.chance:.0%}.{takes}"
            )
    if not (drops := tables["imagery_drop"]).empty:
        for (recipe, protocol), rows in drops.dropna(subset="drop").groupby(
            ["recipe", "protocol"], sort=False
        ):
            if protocol == drops.protocol.iloc[0] and recipe in (
                "thesis",
                "tuned",
                drops.recipe.iloc[0],
            ):
                each = ", ".join(f"{row.model} {row.drop:.0%}" for row in rows.itertuples())
                yield (
                    f"Share of the margin above chance that is lost on a new person ({recipe}, "
                    f"{protocol}): {each}."
                )
    for row in _rows(tables, "imagery_calibration_needed"):
        needs = (
            f"after {row.n_to_match} labelled trials"
            if pd.notna(row.n_to_match)
            else "at no count tried"
        )
        yield (
            f"Pretrained on the others, {row.model} ({row.recipe}) matches its within-subject "
            "accuracy of "
            f"{row.within_accuracy:.1%} {needs}; with all {row.n_all} it scores "
            f"{row.accuracy_at_all:.1%}."
        )
    if not (ablation := tables["imagery_ablation"]).empty:
        for row in ablation[ablation.protocol == "loso"].itertuples():
            if row.change_low > 0 or row.change_high < 0 or row.recipe == "balanced":
                verdict = (
                    "helps"
                    if row.change_low > 0
                    else "hurts"
                    if row.change_high < 0
                    else "makes no clear difference"
                )
                yield (
                    f"For {row.model} on a new person, {row.recipe} in place of "
                    f"{row.base} {verdict} "
                    f"({100 * row.change:+.1f} points; collapse {row.collapse_change:+.3f})."
                )
    if not (similarity := tables["imagery_map_similarity"]).empty:
        yield (
            "The models' correlation maps agree with a mean r of "
            f"{similarity.similarity.mean():.2f}."
        )


def left_out(receipts: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    if lost := [
        f"{r['n_left_out']} of subject {r['subject']}" for r in receipts if r["n_left_out"]
    ]:
        yield (
            f"Trials were left out: {', '.join(lost)}. The notes say why, and "
            "tables/trial_counts.csv has them by class."
        )


def at_chance(tables: Tables) -> Iterator[str]:
    """Decoders whose clean score guessing could have reached."""
    if "speller_summary" in tables:
        rows, decoder = most_repeats(tables["speller_summary"]), ["victim"]
        advice = (
            "Its attack figures say little. Check the events, their frequencies or codes, and "
            "the window."
        )
    else:
        rows, decoder = tables["imagery_scores"], ["model", "recipe", "protocol"]
        advice = "A drop or a map from it says little."
    flagged = (
        rows[rows.subject != EVERYONE].groupby(["subject", *decoder], sort=False).at_chance.all()
    )
    for subject, own in flagged[flagged].groupby("subject", sort=False):
        names = ", ".join(" ".join(key[1:]) for key in own.index)
        yield f"At chance on clean data for subject {subject}: {names}. {advice}"
