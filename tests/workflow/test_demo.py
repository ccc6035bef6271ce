"""The demo, built by the installed wheel in a folder outside the checkout."""

import re
import sys
import sysconfig
import venv

import numpy as np
import pandas as pd
import pytest
import torch

from support import ROOT, jobs, run


@pytest.fixture(scope="module")
def bcirobust(tmp_path_factory):
    """The command, in a new environment that borrows this one's dependencies."""
    folder = tmp_path_factory.mktemp("install")
    venv.create(folder / "env", symlinks=True)
    (next(folder.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT],
        folder,
    )
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python"]
    run([*pip, "install", "--no-deps", "--no-index", *folder.glob("*.whl")], folder)
    return folder / "env/bin/bcirobust"


@pytest.fixture(scope="module")
def demo(bcirobust, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, run([bcirobust, "--cores", "2"], folder)


def test_it_runs_every_kind_of_rule_and_ends_with_the_report_and_the_next_step(demo):
    folder, output = demo
    rules = {
        name
        for path in ROOT.glob("rules/*.smk")
        for name in re.findall(r"^rule (\w+):", path.read_text(), re.MULTILINE)
    }
    assert rules - jobs(output).keys() == {"download", "train_stack"}
    assert f"The report is at {folder}/results/demo/report.html" in output[-600:]
    assert "snakemake paper --cores 8" in output[-600:]


def test_a_second_run_does_nothing(bcirobust, demo):
    assert "Nothing to be done" in run([bcirobust, "--cores", "2"], demo[0])


def test_everything_is_marked_as_simulated(demo):
    results = demo[0] / "results/demo"
    for path in results.glob("tables/**/*.parquet"):
        assert pd.read_parquet(path).simulated.all(), path
    assert {bool(np.load(path)["simulated"]) for path in results.glob("templates/**/*.npz")} == {
        True
    }
    assert {
        torch.load(path, weights_only=True)["simulated"] for path in results.glob("models/**/*.pt")
    } == {True}
    page = (results / "report.html").read_text()
    assert page.count("</strong> Simulated data.") == page.count("<img") > 25


def test_the_decoders_are_good_but_not_perfect(demo):
    tables = demo[0] / "results/demo/tables"
    clean = pd.read_parquet(tables / "speller_scores.parquet").query("perturbation == 'none'")
    means = [
        *clean.groupby("paradigm").user_score.mean(),
        pd.read_parquet(tables / "imagery_scores.parquet").accuracy.mean(),
    ]
    assert all(0.65 < mean < 1 for mean in means), means


def test_the_slurm_profile_is_reachable_from_the_installed_package(bcirobust, tmp_path):
    assert "bundle/profiles/slurm" in run(
        [bcirobust, "-n", "--profile", "slurm", "--executor", "local", "--cores", "1"], tmp_path
    )
