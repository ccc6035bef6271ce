"""The motor-imagery findings in plain words, from the tables."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from bcirobust.imagery import uses
from bcirobust.reporting.report import shortcuts
from bcirobust.reporting.report.headline import headline
from bcirobust.reporting.report.words import (
    Tables,
    by_sentence,
    decoder_name,
    extremes,
    headline_rows,
    sourced,
    subjects,
)
from bcirobust.reporting.tables.files import EVERYONE
from bcirobust.reporting.tables.pooling import overall
from bcirobust.reporting.tables.scorecard import NEAREST_A_NEW_PERSON

PROTOCOLS = {
    "loso": "On a new person",
    "loso_all": "On all trials of a new person",
    "within": "Trained on the person's own labels",
    "pooled": "Trained on everyone's labels",
}


def warnings(tables: Tables) -> Iterator[str]:
    """Shortcuts, and decoders whose score guessing could have reached with every seed."""
    yield from shortcuts.warnings(tables)
    scores = tables["imagery_scores"]
    guessing = scores.groupby(
        ["model", "recipe", "subject", "protocol"], sort=False
    ).at_chance.all()
    pairs = [
        (subject, f"{model} ({recipe}; {', '.join(own.protocol)})")
        for (model, recipe, subject), own in guessing[guessing]
        .reset_index()
        .groupby(["model", "recipe", "subject"], sort=False)
    ]
    for decoder, names in by_sentence(pairs).items():
        yield (
            f"At chance on clean data: {decoder}, for {subjects(names)}. A map from it says little."
        )


def findings(tables: Tables) -> Iterator[str]:
    accuracies = _accuracies(tables["imagery_summary"])
    yield from sourced(accuracies, "imagery_summary", "imagery_accuracy")
    yield from sourced(_spread(tables["imagery_scores"]), "imagery_scores", "imagery_subjects")
    yield from sourced(_drops(tables["imagery_drop"]), "imagery_drop", "imagery_accuracy")
    yield from shortcuts.findings(tables)
    yield from sourced(_templates(tables["imagery_robustness"]), "imagery_robustness", "curves")
    needed = map(_calibration, headline_rows(tables, "imagery_calibration_needed"))
    yield from sourced(needed, "imagery_calibration_needed", "calibration")
    yield from sourced(_ablations(tables), "imagery_ablation", "ablation")
    if not (similarity := tables["imagery_map_similarity"]).empty:
        r = similarity.similarity.mean()
        agreement = f"The models' correlation maps agree with a mean r of {r:.2f}."
        yield from sourced([agreement], "imagery_map_similarity", "maps_by_model")


def _spread(scores: pd.DataFrame) -> Iterator[str]:
    for model, own in scores.groupby("model", sort=False):
        protocol = next(name for name in NEAREST_A_NEW_PERSON if name in set(own.protocol))
        rows = own[(own.protocol == protocol) & (own.recipe == own.recipe.iloc[0])]
        accuracies = rows.groupby("subject").accuracy.mean()
        yield from extremes(f"the {protocol} accuracy of {model}", accuracies, "{:.0%}")


def _ablations(tables: Tables) -> Iterator[str]:
    for row in tables["imagery_ablation"].itertuples():
        is_clear = row.change_low > 0 or row.change_high < 0
        pair = tables["imagery_summary"].query("model == @row.model and protocol == @row.protocol")
        is_guessing = pair.at_chance[pair.recipe.isin([row.recipe, row.base])].all()
        if row.protocol == "loso" and not is_guessing and (is_clear or row.recipe == "balanced"):
            yield _ablation(row)


def _accuracies(summary: pd.DataFrame) -> Iterator[str]:
    """All decoders in the config's order: the best of several test scores would flatter."""
    is_ours = summary.uses != uses.UNKNOWN
    run = set(summary.protocol[is_ours])
    for protocol, words in PROTOCOLS.items():
        if protocol in run and not (protocol == "loso_all" and "loso" in run):
            rows = summary[is_ours & (summary.protocol == protocol)]
            takes = f" From that person they take {' or '.join(rows.uses.unique())}."
            yield _listing(words, rows) + takes * protocol.startswith("loso")
    if len(trained := summary[~is_ours].drop_duplicates("model")):
        yield _listing("Trained elsewhere", trained)


def _listing(opening: str, rows: pd.DataFrame) -> str:
    scores = "; ".join(map(_accuracy, rows.itertuples()))
    return f"{opening}, where chance is {rows.chance.iloc[0]:.0%}: {scores}."


def _accuracy(row: Any) -> str:
    interval = f"95 % interval {row.accuracy_low:.0%} to {row.accuracy_high:.0%}"
    recipe = f" with {row.recipe}" * (row.uses != uses.UNKNOWN)
    details = "too few trials for an interval" if pd.isna(row.accuracy_low) else interval
    return (
        f"{row.model}{recipe} scores {row.accuracy:.1%} ({'at chance, ' * row.at_chance}{details})"
    )


def _templates(table: pd.DataFrame) -> Iterator[str]:
    """In the spellers' words, on as many trials as were scored."""
    if table.empty:
        return
    table = table[table.protocol != "loso"] if "loso_all" in set(table.protocol) else table
    table = table.assign(victim=list(map(decoder_name, table.itertuples())), repeats=0)
    for victim, own in table.groupby("victim", sort=False):
        row: Any = next(overall(own).itertuples())
        if row.at_chance:
            yield f"{victim} is at chance for the attacked subjects, so templates get no figure."
        else:
            rated = own.subject[(own.subject != EVERYONE) & ~own.at_chance]
            yield f"{headline(row, table)} That is for {subjects(list(rated))}."


def _drops(drops: pd.DataFrame) -> Iterator[str]:
    if drops.empty:
        return
    rated = drops[drops.protocol == drops.protocol.iloc[0]].dropna(subset="drop")
    for row in rated[rated.recipe.isin(["thesis", "tuned", drops.recipe.iloc[0]])].itertuples():
        bounds = f" (95 % interval {100 * row.loss_low:z.1f} to {100 * row.loss_high:z.1f})"
        theirs = f"; the thesis found {row.published_drop:.0%}" * pd.notna(row.published_drop)
        yield (
            f"{decoder_name(row)} loses {100 * row.loss:z.1f} points on a new person"
            f"{bounds * pd.notna(row.loss_low)}, which is {row.drop:z.0%} of its margin above "
            f"chance, the thesis's measure{theirs}."
        )


def _calibration(row: Any) -> str:
    opening = f"Pretrained on the others, {row.model} ({row.recipe})"
    if row.at_chance:
        return (
            f"{opening} has nothing to match: trained on the person's own trials, it is at chance."
        )
    within = f"its within-subject accuracy of {row.within_accuracy:.1%}"
    if pd.isna(row.n_to_match):
        outcome = f"never reaches {within}"
    elif row.n_to_match:
        outcome = f"matches {within} after {row.n_to_match} labelled trials"
    else:
        outcome = f"matches {within} with no labelled trial"
    return f"{opening} {outcome}; with all {row.n_all} it scores {row.accuracy_at_all:.1%}."


def _ablation(row: Any) -> str:
    verdicts = {
        "helps": row.change_low > 0,
        "hurts": row.change_high < 0,
        "cannot be judged on so few subjects": pd.isna(row.change_low),
    }
    verdict = next(
        (words for words, holds in verdicts.items() if holds), "makes no clear difference"
    )
    return (
        f"For {row.model} on a new person, {row.recipe} in place of {row.base} {verdict} "
        f"({100 * row.change:+.1f} points; collapse {row.collapse_change:+.3f})."
    )
