"""The imagery tables and sentences, from predictions with known answers."""

import numpy as np
import pandas as pd
import pytest

from bcirobust.recordings.audit import audit
from bcirobust.reporting.report import imagery
from bcirobust.reporting.tables.drops import thesis_table
from known import DATASET, fold, imagery_tables


def said(*folds, **jobs):
    return "\n".join(imagery.findings(imagery_tables(*folds, **jobs)))


def test_every_decoder_is_given_with_its_interval_and_none_is_picked():
    words = said(fold("loso", 0.7), fold("loso", 0.9, model="tangent"))
    assert (
        "On a new person, where chance is 50%: eegnet with tuned scores 70.0% (95 % interval 61% "
        "to 79%); tangent with tuned scores 90.0% (95 % interval 84% to 9"
    ) in words
    assert "From that person they take nothing." in words
    assert "highest" not in words


def test_three_trials_give_no_interval():
    assert "(at chance, too few trials for an interval)" in said(fold("within", 1, labels="aba"))


def test_with_uneven_classes_chance_is_the_commonest_everywhere_and_there_is_no_drop():
    uneven = {"labels": "aaaab" * 20}
    tables = imagery_tables(fold("within", "a", **uneven), fold("loso", 0.7, **uneven))
    for name in ("imagery_scores", "imagery_summary", "imagery_drop"):
        assert tables[name].chance.tolist() == pytest.approx([0.8] * len(tables[name]))
    assert tables["imagery_drop"]["drop"].isna().all()
    words = "\n".join(imagery.findings(tables))
    assert "where chance is 80%: eegnet with tuned scores 80.0% (at chance," in words
    assert "margin above chance" not in words
    assert list(imagery.warnings(tables)) == [
        "At chance on clean data: eegnet (tuned; within, loso), for subject 1. A map from it "
        "says little."
    ]


def test_the_drop_comes_from_mean_accuracies_and_stands_beside_the_published_one():
    accuracies = {"within": [0.9, 0.52], "loso": [0.7, 0.56]}
    folds = [
        fold(p, a, str(s), "deep4", "thesis")
        for p, own in accuracies.items()
        for s, a in enumerate(own)
    ]
    tables = imagery_tables(*folds, source="bnci2014_004")
    (row,) = tables["imagery_drop"].query("protocol == 'loso_all'").itertuples()
    assert (row.drop, row.published_drop) == pytest.approx((0.08 / 0.21, 0.1315))
    assert "deep4 (thesis, loso) loses 8.0 points on a new person (95 % interval" in "".join(
        imagery.findings(tables)
    )


def test_the_loss_is_given_beside_the_thesiss_share_and_the_extreme_subjects_are_named():
    folds = [fold("within", 0.9, s) for s in "123"]
    words = said(*folds, *(fold("loso", a, s) for s, a in zip("123", (0.6, 0.8, 0.7), strict=True)))
    assert "loses 20.0 points on a new person (95 % interval 15.7 to 24.3), which is 50%" in words
    assert "eegnet runs from 60% (subject 1) to 80% (subject 2)" in words


def calibration(pretrained, scratch):
    """Accuracies at 0, 20 and 40 trials, and from scratch at 40; each for three seeds."""
    points = [
        *(("pretrained", n, a) for n, a in zip((0, 20, 40), pretrained, strict=True)),
        ("scratch", 40, scratch),
    ]
    keys = DATASET | {"model": "eegnet", "recipe": "tuned", "subject": "1"}
    return pd.DataFrame(
        keys | {"start": start, "n_calibration": n, "seed": seed, "accuracy": accuracy}
        for start, n, own in points
        for seed, accuracy in enumerate(np.resize(own, 3))
    )


@pytest.mark.parametrize(
    ("pretrained", "scratch", "counts", "words"),
    [
        (
            [0.7 - 1e-15, 0.71, 0.8],
            0.7,
            [0, 20],
            "of 70.0% with no labelled trial; with all 40 it scores 80.0%",
        ),
        ([0.6, [0.6, 0.7, 0.8], 0.705], 0.7, [20, pd.NA], "after 20 labelled trials"),
        (
            [0.6, 0.6, 0.6],
            0.7,
            [pd.NA, pd.NA],
            "never reaches its within-subject accuracy of 70.0%",
        ),
        ([0.6, 0.6, 0.6], 0.52, [0, 0], "has nothing to match"),
    ],
    ids=["tie", "later", "never", "at chance"],
)
def test_the_trials_that_a_pretrained_network_needs(pretrained, scratch, counts, words):
    tables = imagery_tables(fold("loso", 0.7), calibration=calibration(pretrained, scratch))
    needed = tables["imagery_calibration_needed"]
    assert [*needed.n_to_match, *needed.n_to_beat_by_a_point] == counts
    assert words in "".join(imagery.findings(tables))


@pytest.mark.parametrize(
    ("points", "words"),
    [
        ([2, 3, 4, 5, 6], "helps (+4.0 points"),
        ([-2, -3, -4, -5, -6], "hurts (-4.0 points"),
        ([-4, 3, -2, 5, 3], "makes no clear difference (+1.0 points"),
        ([2, 4], "cannot be judged on so few subjects (+3.0 points"),
    ],
)
def test_a_recipe_is_compared_with_its_base_subject_by_subject(points, words):
    folds = [fold("loso", 0.6 + 0.05 * s, str(s)) for s in range(len(points))]
    folds += [
        fold("loso", 0.6 + 0.05 * s + p / 100, str(s), recipe="balanced")
        for s, p in enumerate(points)
    ]
    (row,) = imagery_tables(*folds)["imagery_ablation"].itertuples()
    assert (row.base, 100 * row.change) == ("tuned", pytest.approx(np.mean(points)))
    assert f"balanced in place of tuned {words}" in said(*folds)


def test_recipes_at_chance_are_not_compared():
    folds = [
        fold("loso", a, str(s), recipe=r)
        for r, a in (("tuned", 0.48), ("no_flip", 0.51))
        for s in range(5)
    ]
    assert "in place of" not in said(*folds)


def test_maps_are_compared_between_models():
    keys = DATASET | {
        "recipe": "tuned",
        "subject": "1",
        "class": "a",
        "band": "alpha",
        "channel": list("xyz"),
    }
    maps = pd.concat(
        pd.DataFrame(keys | {"model": m, "correlation": c})
        for m, c in (("a", [1, 2, 3]), ("b", [1, 3, 2]))
    )
    assert "agree with a mean r of 0.50." in said(fold("loso", 0.7), maps=maps)


@pytest.mark.parametrize(
    ("channels", "classes", "reason"),
    [
        (["C3", "C4"], ["left_hand", "right_hand"], None),
        (
            ["C3", "Cz"],
            ["left_hand", "right_hand"],
            "not every electrode has a 10-10 name and its opposite",
        ),
        (["C3", "C4"], ["T1", "T2"], "the classes are not named in left and right pairs"),
    ],
)
def test_mirroring_that_cannot_be_done_is_noted(channels, classes, reason):
    receipt = {
        "subject": "1",
        "channels": channels,
        "counts": [{"label": name} for name in classes],
    }
    notes = audit("d", [receipt], [], {}, trains_across=False, mirrors=True)["notes"]
    assert [
        note.startswith(f"Trials are not mirrored for subject 1: {reason}") for note in notes
    ] == [True] * bool(reason)


@pytest.mark.parametrize("others", [[], [fold("within", 0.9), fold("loso", 0.7)]])
def test_a_decoder_that_was_trained_elsewhere_is_never_said_to_meet_a_new_person(others):
    protocols = ["within", "loso"]
    tables = imagery_tables(*others, fold("trained", 0.8, model="deployed"), protocols=protocols)
    (sentence,) = (line for line in imagery.findings(tables) if "deployed" in line)
    assert sentence.startswith("Trained elsewhere, where chance is 50%: deployed scores 80.0%")
    assert tables["imagery_scores"].query("model == 'deployed'").protocol.tolist() == protocols


@pytest.mark.parametrize("name", ["simulated", "average"])
def test_a_dataset_may_be_named_like_a_column_of_the_thesis_table(name):
    drops = imagery_tables(fold("within", 0.9), fold("loso", 0.7))["imagery_drop"]
    assert thesis_table(drops.assign(dataset=name))[f"{name} data"].tolist() == pytest.approx([50])
