import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from bcirobust.chance import at_chance
from bcirobust.errors import InputError
from bcirobust.evaluation.statistics import holm, interval, paired_tests
from bcirobust.reporting.figures import scalp
from bcirobust.reporting.tables.files import write
from bcirobust.storage import load_arrays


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
