import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_score, recall_score, roc_auc_score

from bcirobust.imagery.scores import class_scores, drop, normalised_to_two
from bcirobust.reporting.tables.files import published
from bcirobust.speller.scores import (
    area_under_curve,
    information_transfer_rate,
    p300_seconds,
    spr_at_score,
)


def test_itr_gives_the_six_clean_rows_of_table_one():
    table = published("zhang2020_table1")
    rates = [
        information_transfer_rate(row.clean_score, 36, p300_seconds(12 * row.repeats, 0.175, 0.6))
        for row in table.itertuples()
    ]
    assert np.round(rates, 2).tolist() == table.clean_itr.tolist()


def test_itr_gives_the_perfect_score_of_table_two():
    assert information_transfer_rate(1, 40, 1.38) == pytest.approx(231.4, abs=0.05)


@given(st.floats(0, 1), st.floats(0, 1), st.integers(2, 256))
def test_itr_rises_from_zero_at_chance_to_the_keyboards_bits(first, second, n):
    low, high = information_transfer_rate(sorted([first, second]), n, 60)
    assert 0 <= low <= high + 1e-12 <= np.log2(n) + 1e-9
    assert low == 0 or min(first, second) > 1 / n


@given(st.lists(st.integers(-3, 3), min_size=6, max_size=40))
def test_auc_equals_scikit_learns_with_ties(values):
    is_target = np.arange(len(values)) % 3 == 0
    assert area_under_curve(np.array(values), is_target) == pytest.approx(
        roc_auc_score(is_target, values)
    )


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([1, 0.75, 0.25, 0], 25),
        ([1, 0.2, 0.6, 0.2], 32.5),
        ([1, 1, 1, 0.9], np.nan),
        ([0.4, 0.3, 0, 0], np.nan),
    ],
)
def test_spr_at_a_score_is_the_highest_crossing_or_null(scores, expected):
    assert spr_at_score([10, 20, 30, 40], scores, 0.5) == pytest.approx(expected, nan_ok=True)


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abcd")), min_size=1))
def test_f1_is_scikit_learns_and_the_thesiss_is_the_harmonic_mean_of_the_macro_scores(pairs):
    labels, predicted = np.array(pairs).T
    scores = class_scores(labels, predicted, 4)
    precision, recall = (
        f(labels, predicted, average="macro", zero_division=0)
        for f in (precision_score, recall_score)
    )
    assert (scores["precision"], scores["recall"]) == pytest.approx((precision, recall))
    assert scores["f1"] == pytest.approx(f1_score(labels, predicted, average="macro"))
    assert scores["thesis_f1"] * (precision + recall) == pytest.approx(2 * precision * recall)
    assert scores["accuracy"] == np.mean(labels == predicted)


def test_collapse_runs_from_even_predictions_to_one_class():
    labels = np.array(list("abab"))
    assert class_scores(labels, labels, 2)["collapse"] == pytest.approx(0)
    assert class_scores(labels, np.array(list("aaaa")), 2)["collapse"] == 1


def test_the_drop_is_a_share_of_the_margin_above_chance():
    drops = drop(np.array([0.75, 0.9, 0.5]), np.array([0.25, 0.8, 0.6]), np.array([0.25, 0.5, 0.5]))
    assert drops == pytest.approx([1, 0.25, np.nan], nan_ok=True)
    assert normalised_to_two(np.array([0.25, 0.625, 1]), 0.25) == pytest.approx([0.5, 0.75, 1])
