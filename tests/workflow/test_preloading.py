"""Jobs that start as forks of one process behave as those that start afresh."""

import pandas as pd
import pytest

from support import ROOT, snakemake, write_config

LAB = """
import os, signal, sys
from mne.decoding import Vectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

def parallel():
    print("fork" if "preloading" in " ".join(sys.orig_argv) else "afresh", file=open("start", "w"))
    return GridSearchCV(make_pipeline(Vectorizer(), LogisticRegression()), {}, cv=2, n_jobs=2)

def killed():
    os.kill(os.getpid(), signal.SIGKILL)
"""
TABLE = "results/mine/tables/imagery_scores.parquet"


def configure(folder, build, **top):
    sizes = {"subjects": [1], "n_channels": 3, "n_trials": 24, "n_classes": 2}
    only = {"models": ["mine"], "faults": [], "shortcuts": False, "budgets_db": [], "explain": []}
    study = {"datasets": {"d": {"source": "simulated", "paradigm": "imagery"} | sizes}}
    (folder / "lab.py").write_text(LAB)
    decoders = {"mine": {"build": f"lab:{build}"}}
    write_config(folder, {"studies": {"mine": study}, "imagery": only, "decoders": decoders} | top)


def test_a_decoder_with_workers_of_its_own_gives_the_same_table_either_way(tmp_path):
    tables = {}
    for preload in (True, False):
        (folder := tmp_path / str(preload)).mkdir()
        configure(folder, "parallel", preload=preload)
        output = snakemake(folder, TABLE, *["--verbose"] * (not preload))
        assert ("localrule predict:" in output) == (not preload)
        tables[(folder / "start").read_text().strip()] = pd.read_parquet(folder / TABLE)
    pd.testing.assert_frame_equal(tables["fork"], tables["afresh"])


@pytest.mark.parametrize("options", [[], ["--max-jobs-per-timespan", "5/1s"]])
def test_a_local_run_has_a_rate_limit_only_if_it_asks_for_one(options, tmp_path):
    configure(tmp_path, "parallel")
    says = "print('limited:', bool(workflow.scheduler.job_rate_limiter))"
    (tmp_path / "Snakefile").write_text(f"include: '{ROOT}/Snakefile'\nonsuccess:\n    {says}\n")
    output = snakemake(
        tmp_path, "results/mine/work/d/1/imagery/trials.npz", *options, workflow=tmp_path
    )
    assert f"limited: {bool(options)}" in output


def test_a_job_that_is_killed_fails_and_leaves_no_result(tmp_path):
    configure(tmp_path, "killed")
    assert "The job was ended by signal 9." in snakemake(tmp_path, TABLE, check=False)
    assert not list(tmp_path.glob("results/**/*.pt"))
