"""The spellers' findings in plain words, from the tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from bcirobust import access
from bcirobust.reporting.report.headline import headline, proof
from bcirobust.reporting.report.protection import defence, detection
from bcirobust.reporting.report.words import (
    Tables,
    by_sentence,
    extremes,
    headline_rows,
    sourced,
    subjects,
)
from bcirobust.reporting.tables.files import EVERYONE
from bcirobust.reporting.tables.pooling import most_repeats


def warnings(tables: Tables) -> Iterator[str]:
    """Victims whose clean score guessing could have reached."""
    clean = most_repeats(tables["speller_summary"]).query(
        "perturbation == 'none' and subject != @EVERYONE"
    )
    for victim, own in clean[clean.at_chance].groupby("victim", sort=False):
        yield (
            f"At chance on clean data: {victim}, for {subjects(list(own.subject))}. That gets no "
            "verdict, and is left out of the curves' means. Check the events, their frequencies or "
            "code order, and the window, or record more test trials."
        )
    for victim, own in clean[clean.access.isin(access.WEAK)].groupby("victim", sort=False):
        yield (
            f"{victim} gives only {access.least(own.access)}, which tell an attacker little. Where "
            "an attack on it fails, that is weak evidence: it may be no more robust than a decoder "
            "that is open."
        )


def findings(tables: Tables) -> Iterator[str]:
    crossings = [row for row in headline_rows(tables, "speller_robustness") if not row.at_chance]
    summary = tables["speller_summary"]
    n_subjects = summary.subject[summary.subject != EVERYONE].nunique()

    def about(row: Any, sentence: str) -> str:
        """Subjects that share no count of repeats have no mean, and are reported one by one."""
        return (
            sentence
            if row.subject == EVERYONE or n_subjects == 1
            else f"Subject {row.subject}: {sentence}"
        )

    robustness = tables["speller_robustness"]
    for row in (row for row in crossings if row.perturbation == "margin"):
        yield from sourced([about(row, headline(row, robustness))], "speller_robustness", "curves")
        yield from sourced(_spread(row, robustness), "speller_robustness:subjects", "curves")
    proved = {(row.subject, row.victim): row for row in crossings if pd.notna(row.proved_spr_db)}
    proofs = (about(row, proof(row)) for row in proved.values())
    yield from sourced(proofs, "speller_robustness", "curves")
    rated = [
        r for r in _by_victim(headline_rows(tables, "speller_summary")) if not r["none"].at_chance
    ]
    scores = (about(rows["none"], _scores(rows, summary)) for rows in rated)
    yield from sourced(scores, "speller_summary", "scores")
    defences = [
        r for r in headline_rows(tables, "speller_defences") if r.verdict != "unknown: at chance"
    ]
    yield from sourced(map(defence, defences), "speller_defences", "curves")
    alarms = {
        (r.subject, r.victim, r.perturbation): r for r in headline_rows(tables, "speller_detection")
    }
    for rows in _by_victim(crossings):
        own = {attack: alarms[row.subject, row.victim, attack] for attack, row in rows.items()}
        sentence = about(next(iter(rows.values())), detection(rows, own))
        yield from sourced([sentence], "speller_detection", "detector")
    yield from sourced(_transfer(tables), "speller_transfer", "transfer")
    yield from sourced(passbands(tables["speller_front_ends"]), "speller_front_ends")


def _spread(row: Any, table: pd.DataFrame) -> Iterator[str]:
    if row.subject == EVERYONE and row.optimiser_ok:
        own = most_repeats(table).query("victim == @row.victim and perturbation == 'margin'")
        sprs = own.set_index("subject").spr_at_50_db.drop(EVERYONE)
        yield from extremes(f"that SPR for {row.victim}", sprs, "{:.0f} dB")


def passbands(front_ends: pd.DataFrame) -> Iterator[str]:
    """The band and the notches in use. Victims and subjects are named where they differ."""
    if front_ends.empty:
        return
    victims_by_view: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for victim, own in front_ends.groupby("victim", sort=False):
        view = tuple((row.subject, _filtering(row)) for row in own.itertuples())
        victims_by_view.setdefault(view, []).append(victim)
    for view, victims in victims_by_view.items():
        named = f"{', '.join(victims)} see{'s' * (len(victims) == 1)}"
        opening, described = (
            "The victims see" if len(victims_by_view) == 1 else named,
            by_sentence(view),
        )
        for words, names in described.items():
            yield f"{opening} {words}" + (f" ({subjects(names)})." if len(described) > 1 else ".")


def _filtering(row: Any) -> str:
    band = f"the band from {row.low_hz:g} to {row.high_hz:g} Hz"
    lines = " and ".join(row.notches_hz.split())
    notch = f"a notch at {lines} Hz for mains hum" if lines else "no mains notch"
    return f"{'the signal unfiltered' if row.filter == 'none' else band}, with {notch}"


def _by_victim(rows: Sequence[Any]) -> list[dict[str, Any]]:
    """For each subject and victim, its rows by perturbation."""
    grouped: dict[tuple[str, str], dict[str, Any]] = {}
    for row in rows:
        grouped.setdefault((row.subject, row.victim), {})[row.perturbation] = row
    return list(grouped.values())


def _scores(rows: Mapping[str, Any], summary: pd.DataFrame) -> str:
    clean, noise = rows["none"], rows["gaussian"]
    is_mixed = (
        clean.subject == EVERYONE
        and most_repeats(summary).query("victim == @clean.victim").at_chance.any()
    )
    repeats = "" if pd.isna(clean.repeats) else f" at {clean.repeats} repeats"
    attacks = ", ".join(
        f"{row.takeover:.0%} ({name}{_delays(row)})"
        for name, row in rows.items()
        if pd.notna(row.takeover)
    )
    return (
        f"{clean.victim} types {clean.user_score:.0%} of the user's characters{repeats}, where "
        f"chance is {clean.chance:.0%}, and {noise.user_score:.0%} under Gaussian noise at "
        f"{noise.trial_spr_db:.1f} dB. Templates of that energy take over {attacks}."
        + " These means include the subjects at chance."
        * bool(is_mixed)
    )


def _delays(row: Any) -> str:
    return f", over delays of 0 to {row.longest_delay_ms:.0f} ms" * bool(row.longest_delay_ms > 0)


def _transfer(tables: Tables) -> Iterator[str]:
    if (table := tables["speller_transfer"]).empty:
        return
    clean = most_repeats(tables["speller_summary"]).query(
        "perturbation == 'none' and not at_chance"
    )
    rows = (
        most_repeats(table)
        .query("source_subject == 'all others'")
        .merge(clean[["subject", "victim"]])
    )
    for victim, own in rows.groupby("victim", sort=False):
        for reason, barred in own.groupby("reason"):
            yield (
                f"Other people's templates were not tried on {victim} for "
                f"{subjects(list(barred.subject))}: {reason}."
            )
        if len(tried := own[own.reason.isna()]):
            yield (
                "A template crafted on the other subjects alone takes over "
                f"{tried.takeover.mean():.0%} of {victim}'s trials at "
                f"{tried.trial_spr_db.mean():.1f} dB."
            )
