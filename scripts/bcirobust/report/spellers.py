"""The spellers' findings in plain words, from the tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from bcirobust.report.words import Tables, by_sentence, headline_rows, subjects
from bcirobust.tables.crossings import COARSE_DB
from bcirobust.tables.files import EVERYONE
from bcirobust.tables.pooling import most_repeats
from bcirobust.tables.statistics import FEWEST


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

    for row in crossings:
        if row.perturbation == "margin":
            yield about(row, _robustness(row, tables["speller_robustness"]))
    for rows in _by_victim(headline_rows(tables, "speller_summary")):
        if not rows["none"].at_chance:
            yield about(rows["none"], _scores(rows, summary))
    for row in headline_rows(tables, "speller_defences"):
        if row.verdict != "unknown: at chance":
            yield _defence(row)
    alarms = {
        (r.subject, r.victim, r.perturbation): r for r in headline_rows(tables, "speller_detection")
    }
    for rows in _by_victim(crossings):
        own = {attack: alarms[row.subject, row.victim, attack] for attack, row in rows.items()}
        yield about(next(iter(rows.values())), _detection(rows, own))
    yield from _transfer(tables)


def passband(receipts: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """The band and the notches in use."""
    described = by_sentence(
        (receipt["subject"], _filtering(**receipt["passband"])) for receipt in receipts
    )
    for words, names in described.items():
        yield f"The victims see {words}" + (f" ({subjects(names)})." if len(described) > 1 else ".")


def _filtering(band: Sequence[float], notches: Sequence[float], filter: str = "") -> str:
    passed = (
        "the signal unfiltered"
        if filter == "none"
        else f"the band from {band[0]:g} to {band[1]:g} Hz"
    )
    lines = " and ".join(f"{line:g}" for line in notches)
    return f"{passed}, with " + (
        f"a notch at {lines} Hz for mains hum" if notches else "no mains notch"
    )


def _by_victim(rows: Sequence[Any]) -> list[dict[str, Any]]:
    """For each subject and victim, its rows by perturbation."""
    grouped: dict[tuple[str, str], dict[str, Any]] = {}
    for row in rows:
        grouped.setdefault((row.subject, row.victim), {})[row.perturbation] = row
    return list(grouped.values())


def _robustness(row: Any, table: pd.DataFrame) -> str:
    if not row.optimiser_ok:
        return (
            f"How robust {row.victim} is remains unknown{_where_it_failed(row, table)}: the margin "
            "attack does not rise with energy, falls below the paper's, or never takes over, so "
            "its optimiser failed. Give it more steps."
        )
    if row.weakest_takeover >= 0.5:
        return (
            f"Against {row.victim}, even the weakest template tried, at {row.bounded_db:g} dB, "
            "takes over half of the trials or more. Add higher budgets to find where that ends."
        )
    if pd.isna(row.spr_at_50_db):
        return _uncrossed(row, _rows_behind(row, table))
    surely = "" if pd.isna(row.spr_at_90_db) else f", and nine in ten at {_spr(row, '90')}"
    few = f" With {row.n_trials} test trials, that is no more than a hint." * (
        row.n_trials < FEWEST
    )
    return (
        f"Against {row.victim}, a fixed template takes over half of the trials at a trial SPR of "
        f"{_spr(row, '50')}{surely}.{few}"
    )


def _rows_behind(row: Any, table: pd.DataFrame) -> pd.DataFrame:
    """The single subjects' rows that a headline row stands for, under all attacks."""
    rows = most_repeats(table).query(
        "victim == @row.victim and subject != @EVERYONE and not at_chance"
    )
    return rows if row.subject == EVERYONE else rows[rows.subject == row.subject]


def _where_it_failed(row: Any, table: pd.DataFrame) -> str:
    rows = _rows_behind(row, table)
    failed = list(rows.subject[~rows.optimiser_ok].unique())
    return f" because of {subjects(failed)}" if 0 < len(failed) < rows.subject.nunique() else ""


def _uncrossed(row: Any, behind: pd.DataFrame) -> str:
    """A victim holds only if it does for every subject and against every attack."""
    fallen = behind[behind.highest_takeover >= 0.5]
    if fallen.empty:
        return (
            f"{row.victim} holds at every budget: down to {row.bounded_db:g} dB, no template takes "
            f"over more than {behind.highest_takeover.max():.0%} of the trials."
        )
    cases = [
        f"{attack} does for {subjects(list(own.subject))}"
        for attack, own in fallen.groupby("perturbation", sort=False)
    ]
    return (
        f"Against {row.victim}, margin takes over less than half of all trials down to "
        f"{row.bounded_db:g} dB, but {' and '.join(cases)}."
    )


def _spr(row: Any, level: str) -> str:
    """As precisely as the trials and the budgets allow."""
    spr, low, high = (getattr(row, f"spr_at_{level}_db{end}") for end in ("", "_low", "_high"))
    grid, rms = getattr(row, f"grid_at_{level}_db"), getattr(row, f"rms_at_{level}_uv")
    is_rough = row.n_trials < FEWEST or grid > COARSE_DB
    digits, details = 0 if is_rough else 1, []
    if pd.notna(low) or pd.notna(high):
        start, end = (
            "beyond the budgets" if pd.isna(b) else f"{b:.{digits}f}" for b in (low, high)
        )
        details.append(f"95 % interval {start} to {end}")
    if grid > COARSE_DB:
        details.append(f"the budgets there are {grid:g} dB apart")
    if pd.notna(rms):
        details.append(
            f"about {float(f'{rms:.1g}'):g} µV RMS"
            if is_rough
            else f"{float(f'{rms:.2g}'):g} µV RMS"
        )
    return f"{'roughly ' * is_rough}{spr:.{digits}f} dB" + (
        f" ({'; '.join(details)})" if details else ""
    )


def _scores(rows: Mapping[str, Any], summary: pd.DataFrame) -> str:
    clean, noise = rows["none"], rows["gaussian"]
    is_mixed = (
        clean.subject == EVERYONE
        and most_repeats(summary).query("victim == @clean.victim").at_chance.any()
    )
    repeats = "" if pd.isna(clean.repeats) else f" at {clean.repeats} repeats"
    attacks = ", ".join(
        f"{row.takeover:.0%} ({name})" for name, row in rows.items() if pd.notna(row.takeover)
    )
    return (
        f"{clean.victim} types {clean.user_score:.0%} of the user's characters{repeats}, where "
        f"chance is {clean.chance:.0%}, and {noise.user_score:.0%} under Gaussian noise at "
        f"{noise.trial_spr_db:.1f} dB. Templates of that energy take over {attacks}."
        + " These means include the subjects at chance."
        * bool(is_mixed)
    )


def _defence(row: Any) -> str:
    if row.verdict.startswith("unknown"):
        return f"Whether {row.victim} defends {row.undefended} is {row.verdict}."
    verdict = row.verdict
    if row.n_subjects > 1:
        n_unknown = row.n_subjects - row.n_helped - row.n_failed
        counts = {"works": row.n_helped, "fails": row.n_failed, "is unknown": n_unknown}
        shares = " and ".join(f"{words} for {n}" for words, n in counts.items() if n)
        verdict = f"{shares} of {row.n_subjects} subjects"
        verdict = (
            f"helps all {row.n_subjects} subjects" if row.n_helped == row.n_subjects else verdict
        )
    if pd.notna(row.extra_db_at_50):
        extra = row.extra_db_at_50
        energy = (
            f"needs {f'roughly {extra:+.0f}' if row.is_rough else f'{extra:+.1f}'} dB of energy"
        )
    elif pd.notna(row.least_extra_db):
        energy = f"needs at least {row.least_extra_db:+.1f} dB of energy"
    else:
        energy = "does not always need more energy"
    cost = f"the clean score changes by {0 - 100 * row.clean_score_lost:+.1f} points"
    if pd.notna(row.flash_auc_lost):
        cost += f" and the flash AUC by {0 - row.flash_auc_lost:+.3f}"
    return (
        f"As a defence, {row.victim} {verdict}. Compared with {row.undefended}"
        f"{', on average,' if row.n_subjects > 1 else ','} an attacker who knows it {energy}, and "
        f"{cost}."
    )


def _detection(crossings: Mapping[str, Any], alarms: Mapping[str, Any]) -> str:
    """Against the attack that it does worst on. Both have one victim's rows by attack."""
    first = next(iter(alarms.values()))
    opening = (
        f"Watching {first.victim}, with {first.false_alarm_rate:.0%} false alarms on clean test "
        "windows, the detector"
    )
    caveat = "" if "evasive" in alarms else " No attack that tries to evade it was run."
    if all(row.highest_takeover < 0.5 for row in crossings.values()):
        return f"{opening} cannot be rated: no attack takes over half of all trials.{caveat}"
    if unseen := [row for row in alarms.values() if row.best_score_unseen >= 0.5]:
        worst = max(unseen, key=lambda row: row.best_score_unseen)
        return (
            f"{opening} fails against {worst.perturbation}, which takes over up to "
            f"{worst.best_score_unseen:.0%} of the trials while most windows raise no alarm."
        )
    winning = [name for name, row in crossings.items() if row.highest_takeover >= 0.5]
    if open_ended := [name for name in winning if pd.isna(alarms[name].detection_at_50)]:
        return (
            f"{opening} catches most windows of {open_ended[0]} at the budgets tried, but a weaker "
            f"template may still take over.{caveat}"
        )
    worst = min((alarms[name] for name in winning), key=lambda row: row.detection_at_50)
    at = crossings[worst.perturbation]
    if at.grid_at_50_db > COARSE_DB or at.n_trials < FEWEST:
        return (
            f"{opening} catches very roughly {round(worst.detection_at_50, 1):.0%} of the windows "
            f"where {worst.perturbation} takes over half; closer budgets or more trials would "
            f"tell.{caveat}"
        )
    return (
        f"{opening} catches {worst.detection_at_50:.0%} of the windows where {worst.perturbation}, "
        f"the attack that it sees least of, takes over half of the trials.{caveat}"
    )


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
