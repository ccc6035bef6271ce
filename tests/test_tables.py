import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from bcirobust.errors import InputError
from bcirobust.figures import scalp
from bcirobust.report import findings
from bcirobust.storage import load_arrays
from bcirobust.tables import imagery, robustness, spellers
from bcirobust.tables.files import write
from bcirobust.tables.statistics import at_chance, holm, interval, paired_tests

KEYS = {"dataset": "d", "simulated": True, "paradigm": "ssvep", "subject": "1", "repeats": None}


def test_intervals_cover_the_true_score_about_95_times_in_100():
    rng = np.random.default_rng(0)
    bounds = np.array([interval(rng.random(100) < 0.7) for _ in range(200)])
    assert 0.9 <= np.mean((bounds[:, 0] <= 0.7) & (bounds[:, 1] >= 0.7)) <= 0.99


def test_a_perfect_score_on_few_trials_is_not_certain_and_two_values_give_no_interval():
    assert interval(np.ones(6)) == pytest.approx(stats.binomtest(6, 6).proportion_ci())
    assert np.isnan(interval([0.8, 0.81])).all()


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_tests_pair_by_subject():
    rows = [
        ("d", model, str(s), s / 10 + gain * (1 + s))
        for s in range(8)
        for model, gain in (("a", 0.001), ("b", 0), ("c", 0))
    ]
    tests = paired_tests(
        pd.DataFrame(rows, columns=["dataset", "model", "subject", "x"]), ["dataset"], "model", "x"
    )
    assert tests.p_holm.tolist() == pytest.approx([3 / 128, 3 / 128, 1])


def test_chance_depends_on_the_number_of_trials():
    assert at_chance([0.55, 0.55], [100, 1000], 0.5).tolist() == [True, False]


def tables_of(**scores):
    """From `victim_attack=[scores at 10, 20, 30, 40 dB]`."""
    rows = [
        KEYS
        | dict(zip(("victim", "perturbation"), name.rsplit("_", 1), strict=True))
        | {"trial_spr_db": spr, "attacker_score": score}
        for name, curve in scores.items()
        for spr, score in zip((10.0, 20.0, 30.0, 40.0), curve, strict=True)
    ]
    curves = (
        pd.DataFrame(rows)
        .assign(user_score=0.0, detection_rate=1.0, false_alarm_rate=0.05, n_trials=200)
        .astype({"repeats": "Int64"})
    )
    summary = curves.drop_duplicates("victim").assign(
        perturbation="none", user_score=0.9, flash_auc=np.nan, strength=0.1
    )
    return robustness.build(curves, summary)


@pytest.mark.parametrize(
    ("defended", "extra", "verdict"),
    [
        ([1, 0.5, 0, 0], 10, "helps"),
        ([1, 1, 0.45, 0], 0.91, "fails"),
        ([0.1, 0.6, 0, 0], 11.67 - 3.33, "unknown: the optimiser failed"),
    ],
)
def test_a_defence_is_judged_by_the_attack_on_it(defended, extra, verdict):
    (row,) = tables_of(cca_margin=[1, 1, 0.5, 0], ridge_cca_margin=defended)[
        "speller_defences"
    ].itertuples()
    assert (row.extra_db_at_50, row.verdict) == (pytest.approx(extra, abs=0.01), verdict)


def test_a_victim_is_not_called_robust_where_margin_falls_below_the_paper():
    table = tables_of(cca_margin=[0.3, 0.1, 0, 0], cca_paper=[1, 0.8, 0.1, 0])["speller_robustness"]
    assert not table.optimiser_ok.any()
    assert "remains unknown" in findings._robustness(next(table.itertuples()))


def test_the_drop_comes_from_mean_accuracies_and_stands_beside_the_published_one():
    accuracies = {"within": [0.9, 0.52], "loso_all": [0.7, 0.56]}
    rows = [
        ("d", False, "deep4", "thesis", p, str(s), a, 0.5)
        for p, own in accuracies.items()
        for s, a in enumerate(own)
    ]
    frame = pd.DataFrame(rows, columns=[*imagery.CONDITION, "subject", "accuracy", "chance"])
    (row,) = imagery.drop_table(frame, {"d": {"source": "bnci2014_004"}}).itertuples()
    assert (row.drop, row.published_drop) == pytest.approx((0.08 / 0.21, 0.1315))


def test_users_text_stays_text_in_csv_and_latex(tmp_path):
    table = pd.DataFrame({"my_name": ["=1+1", r"50% & $x_1 \input{y}"], "value": [-1.5, 2]})
    for suffix in ("csv", "tex"):
        write(table, str(tmp_path / f"t.{suffix}"))
    assert pd.read_csv(tmp_path / "t.csv").iloc[0].tolist() == ["'=1+1", -1.5]
    assert r"50\% \& \$x\_1 \textbackslash input\{y\}" in (tmp_path / "t.tex").read_text()


@pytest.mark.parametrize(("last", "n_bars"), [("Oz", 0), ("my electrode", 8)])
def test_a_channel_of_unknown_position_gives_bars_in_place_of_a_map(last, n_bars):
    axes = Figure().subplots()
    scalp.draw(axes, ["Fz", "Cz", "C3", "C4", "Pz", "P3", "P4", last], np.arange(8), 8)
    assert sum(len(bars) for bars in axes.containers) == n_bars
    assert len(axes.images) == (not n_bars)


def test_a_file_of_a_later_format_is_refused(tmp_path):
    np.savez(tmp_path / "t.npz", format=99)
    with pytest.raises(InputError, match="later bcirobust"):
        load_arrays(tmp_path / "t.npz")


def test_an_attack_that_never_gets_going_proves_no_robustness():
    table = tables_of(cca_margin=[0.03] * 4, cca_paper=[0.03] * 4)["speller_robustness"]
    assert not table.optimiser_ok.any()


def test_the_mean_over_subjects_takes_them_all_and_lies_within_its_interval():
    rows = [
        KEYS | {"subject": subject, "repeats": repeats, "user_score": float(trial < hits)}
        for subject, counts, n, hits in (("A", (10, 15), 100, 90), ("B", (10, 12), 10, 3))
        for repeats in counts
        for trial in range(n)
    ]
    trials = pd.DataFrame(rows).assign(victim="lda", perturbation="none", attacker_score=np.nan)
    scores = trials.assign(**dict.fromkeys(spellers.MEANS, 1.0), n_trials=10, n_characters=36)
    summary = spellers.summarise(scores, trials)
    (row,) = summary.query("subject == 'all'").itertuples()
    assert (row.repeats, row.user_score) == (10, pytest.approx(0.6))
    assert row.user_score_low < 0.6 < row.user_score_high
    assert set(robustness.most_repeats(summary).repeats) == {10}


def test_always_guessing_the_commonest_class_is_at_chance():
    fold = KEYS | {"model": "m", "recipe": "r", "protocol": "within", "seed": 0, "n_classes": 3}
    trials = pd.DataFrame(fold | {"label": ["rest", "rest", "left", "right"] * 25})
    assert imagery.score(trials.assign(predicted="rest", is_test=True), {"d": {}}).at_chance.all()
