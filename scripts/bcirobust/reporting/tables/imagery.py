"""The motor-imagery tables."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import pandas as pd

from bcirobust.chance import at_chance, commonest_share
from bcirobust.evaluation.statistics import interval, paired_tests, with_intervals
from bcirobust.frames import stacked
from bcirobust.imagery import uses
from bcirobust.imagery.scores import class_scores, normalised_to_two
from bcirobust.reporting.tables.drops import (
    CONDITION,
    NETWORK,
    drop_table,
    thesis_table,
    with_losses,
)
from bcirobust.reporting.tables.files import DATASET, EVERYONE, Part, gather
from bcirobust.reporting.tables.imagery_curves import curve_tables
from bcirobust.reporting.tables.names import FAULT_PARTS
from bcirobust.reporting.tables.shortcuts import regions, shortcuts

METRICS = ["accuracy", "precision", "recall", "f1", "thesis_f1"]
TIE = 1e-9
"""Means of the same accuracies can differ by rounding."""


def build(
    parts: Mapping[str, Sequence[Part]], facts: Mapping[str, Mapping[str, Any]]
) -> dict[str, pd.DataFrame]:
    """`facts` has each dataset's `source`, `protocols`, recipes' `base` and models' `uses`."""
    if not parts.get("predictions"):
        return {}
    return derived(
        {
            f"imagery_{kind}": gather(own)
            for kind, own in parts.items()
            if own and kind not in FAULT_PARTS
        },
        facts,
    )


def derived(
    tables: dict[str, pd.DataFrame], facts: Mapping[str, Mapping[str, Any]]
) -> dict[str, pd.DataFrame]:
    """The jobs' tables, with those that follow from them."""
    tables["imagery_predictions"] = _under_every_protocol(tables["imagery_predictions"], facts)
    trials = scored_trials(tables["imagery_predictions"], facts)
    scores = score(trials, facts)
    by_subject = (
        scores.groupby([*CONDITION, "subject"], sort=False).mean(numeric_only=True).reset_index()
    )
    summary = summarise(scores, by_subject, trials)
    drops = with_losses(drop_table(summary, facts), trials)
    tables |= {
        "imagery_scores": scores,
        "imagery_summary": summary,
        "imagery_drop": drops,
        "thesis_table4_1": thesis_table(drops),
        "imagery_tests": paired_tests(
            by_subject, [*DATASET, "recipe", "protocol"], "model", "accuracy"
        ),
        "imagery_ablation": ablation(by_subject, facts),
    }
    if "imagery_calibration" in tables:
        tables["imagery_calibration_needed"] = calibration_needed(
            tables["imagery_calibration"], summary
        )
    if "imagery_controls" in tables:
        tables["imagery_shortcuts"] = shortcuts(tables["imagery_controls"], facts)
    if "imagery_regions" in tables:
        tables["imagery_regions"] = regions(tables["imagery_regions"])
    if "imagery_curve_trials" in tables:
        tables |= curve_tables(tables["imagery_curve_trials"], facts)
    if "imagery_maps" in tables:
        tables["imagery_map_similarity"] = map_similarity(tables["imagery_maps"])
    return tables


def _under_every_protocol(
    predictions: pd.DataFrame, facts: Mapping[str, Mapping[str, Any]]
) -> pd.DataFrame:
    """A decoder that was trained elsewhere is the same in each, and meets the trials of each."""
    frames = []
    for (dataset, *_, protocol), own in predictions.groupby(CONDITION, sort=False):
        asked = dict.fromkeys(name.removesuffix("_all") for name in facts[dataset]["protocols"])
        if protocol != "trained":
            frames.append(own)
        else:
            frames += [own[own.is_test | (name == "loso")].assign(protocol=name) for name in asked]
    return stacked(frames)


def scored_trials(
    predictions: pd.DataFrame, facts: Mapping[str, Mapping[str, Any]]
) -> pd.DataFrame:
    """A `loso` fold is scored twice: on the test trials, and as `loso_all` on all of them."""
    loso = predictions[predictions.protocol == "loso"]
    trials = stacked([predictions[predictions.is_test], loso.assign(protocol="loso_all")])
    asked = {(name, protocol) for name, own in facts.items() for protocol in own["protocols"]}
    is_asked = pd.MultiIndex.from_frame(trials[["dataset", "protocol"]]).isin(asked)
    return trials.assign(accuracy=1.0 * (trials.label == trials.predicted))[is_asked]


def score(trials: pd.DataFrame, facts: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    keys, rows = [*CONDITION, "subject", "seed"], []
    for values, own in trials.groupby(keys, sort=False, dropna=False):
        row, n_classes = dict(zip(keys, values, strict=True)), own.n_classes.iloc[0]
        labels, taken = (
            own.label.to_numpy(str),
            facts[row["dataset"]]["uses"][row["model"]][row["recipe"]],
        )
        has_labels = row["protocol"] in ("within", "pooled") and taken != uses.UNKNOWN
        (low, high), chance = interval(own.accuracy), commonest_share(labels)
        rows.append(
            row
            | class_scores(labels, own.predicted.to_numpy(str), n_classes)
            | {"accuracy_low": low, "accuracy_high": high, "n_trials": len(own)}
            | {"n_classes": n_classes, "chance": chance}
            | {"uses": uses.LABELS if has_labels else taken}
            | {"at_chance": bool(at_chance(own.accuracy.mean(), len(own), chance))}
        )
    return pd.DataFrame(rows)


def summarise(scores: pd.DataFrame, by_subject: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Means over seeds, then over subjects. The accuracy of few subjects resamples their trials."""
    by_seed = (
        scores.groupby([*CONDITION, "seed"], sort=False)
        .accuracy.mean()
        .groupby(CONDITION, sort=False)
    )
    facts = by_subject.groupby(CONDITION, sort=False).agg(
        collapse=("collapse", "mean"),
        chance=("chance", "mean"),
        n_classes=("n_classes", "max"),
        n_trials=("n_trials", "sum"),
        n_subjects=("subject", "nunique"),
    )
    taken = scores.groupby(CONDITION, sort=False).uses.first()
    facts = facts.astype({"n_classes": int, "n_trials": int})
    facts = facts.assign(uses=taken, n_seeds=by_seed.size(), seed_sd=by_seed.std()).reset_index()
    by_trial = trials.groupby(
        [*CONDITION, "subject", "session", "trial"], sort=False
    ).accuracy.mean()
    accuracy = with_intervals(by_trial.reset_index(), CONDITION, ["accuracy"], pooled=True)
    table = accuracy.merge(with_intervals(by_subject, CONDITION, METRICS[1:])).merge(facts)
    # A macro score weighs the classes alike, so its scale does not depend on how common each is.
    floors = dict.fromkeys(METRICS, 1 / table.n_classes) | {"accuracy": table.chance}
    return table.assign(
        subject=EVERYONE,
        at_chance=at_chance(table.accuracy, table.n_trials, table.chance),
        **{f"{name}_two_class": normalised_to_two(table[name], floors[name]) for name in METRICS},
    )


def ablation(by_subject: pd.DataFrame, facts: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """Each recipe against its `base`, paired over subjects."""
    bases = [facts[row.dataset]["base"].get(row.recipe) for row in by_subject.itertuples()]
    keys = [*DATASET, "model", "protocol", "subject"]
    plain = by_subject.rename(columns={"recipe": "base"})[[*keys, "base", "accuracy", "collapse"]]
    both = by_subject.assign(base=pd.array(bases, "str")).merge(
        plain, on=[*keys, "base"], suffixes=("", "_base")
    )
    if both.empty:
        return pd.DataFrame(columns=DATASET)
    both = both.assign(
        change=both.accuracy - both.accuracy_base,
        collapse_change=both.collapse - both.collapse_base,
    )
    groups = [*CONDITION, "base"]
    rest = both.groupby(groups, sort=False)[["accuracy", "collapse_change"]].mean().reset_index()
    return (
        with_intervals(both, groups, ["change"], binary=False).merge(rest).assign(subject=EVERYONE)
    )


def calibration_needed(curves: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """The fewest trials with which the pretrained network matches training from scratch on all."""
    rows, tested = [], summary[summary.protocol.str.startswith("loso")].groupby(NETWORK).first()
    for values, group in curves.groupby(NETWORK, sort=False):
        by_subject = group.groupby(["start", "subject", "n_calibration"]).accuracy.mean()
        # A subject with fewer trials than the others stays at the score of all that it has.
        mean = by_subject.unstack().ffill(axis=1).groupby("start").mean()
        within, pretrained = mean.loc["scratch"].iloc[-1], mean.loc["pretrained"]
        rows.append(
            dict(zip(NETWORK, values, strict=True))
            | {"subject": EVERYONE, "within_accuracy": within, "accuracy_at_0": pretrained.iloc[0]}
            | {"accuracy_at_all": pretrained.iloc[-1], "n_all": pretrained.index[-1]}
            | {"n_to_match": pretrained.index[pretrained >= within - TIE].min()}
            | {"n_to_beat_by_a_point": pretrained.index[pretrained >= within + 0.01 - TIE].min()}
            | {"at_chance": bool(at_chance(within, *tested.loc[values, ["n_trials", "chance"]]))}
        )
    return pd.DataFrame(rows).astype({"n_to_match": "Int64", "n_to_beat_by_a_point": "Int64"})


def map_similarity(maps: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r between two models' maps of one subject, over classes, channels and bands."""
    keys, rows = [*DATASET, "recipe", "subject"], []
    for values, group in maps.groupby(keys, sort=False):
        r = group.pivot_table(
            "correlation", ["class", "channel", "band"], "model", sort=False
        ).corr()
        rows += [(*values, first, second, r[first][second]) for first, second in combinations(r, 2)]
    return pd.DataFrame(rows, columns=[*keys, "first", "second", "similarity"])
