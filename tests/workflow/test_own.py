"""A lab's own decoders through the workflow, beside the Python functions."""

import shutil

import joblib
import numpy as np
import pandas as pd
import pytest

import bcirobust as br
from my_lab import csp_lda
from support import ROOT, jobs, saved, simulated_raw, snakemake, write_config

SPELLING = {
    "source": "simulated",
    "paradigm": "p300",
    "subjects": [1],
    "n_channels": 4,
    "n_trials": 15,
    "n_repeats": 3,
}
BRIEF = {
    "attacks": ["margin"],
    "steps": 6,
    "budgets_db": [0, 12, 40],
    "delays_ms": [],
    "noise_runs": 1,
    "faults": ["flat", "markers"],
}
HANDS = {"paradigm": "imagery", "events": {"left_hand": "left", "right_hand": "right"}}
CONFIG = {
    "decoders": {
        "mdm": {"build": "my_lab:xdawn_mdm", "arguments": {"n_filters": 1}},
        "net": {"build": "my_lab:PowerNet", "rate": 100},
        "deployed": {"trained": "csp_{subject}.joblib"},
        "safe": {"build": "tangent", "guard": True},
        "broken": {"build": "my_lab:PowerNet", "arguments": {"n_classes": 3}},
    },
    "studies": {
        "mine": {
            "datasets": {
                "spelling": SPELLING,
                "hands": HANDS | {"source": "recordings", "path": "s{subject}_r{run}_raw.fif"},
            },
            "p300": BRIEF | {"victims": ["mdm", "broken", "my_lab:svm"]},
            "imagery": {
                "models": ["my_lab:csp_lda", "net", "deployed", "safe"],
                "faults": ["loose"],
                "budgets_db": [0, 50],
                "steps": 8,
                "attacked_subjects": 1,
                "protocols": ["within", "loso"],
                "calibration_trials": [],
                "recipe_settings": {
                    "tuned": {
                        "epochs_within": 1,
                        "epochs_across": 1,
                        "min_steps": 30,
                        "finetune_steps": 2,
                    }
                },
            },
        }
    },
}
LINE = "Error: decoder broken: `forward` gives the shape (64, 3), where (64, 2) is needed"


def hands(folder, subject):
    return br.prepare(folder / "s{subject}_r{run}_raw.fif", subject=subject, **HANDS)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    shutil.copy(ROOT / "docs/examples/my_lab.py", folder)
    for subject in (1, 2):
        raw = simulated_raw("imagery", subject, n_channels=5, n_trials=48)
        for run, edges in enumerate(np.array_split(raw.times, 3), start=1):
            saved(raw.copy().crop(edges[0], edges[-1]), folder / f"s{subject}_r{run}_raw.fif")
        fitted = br.fit(csp_lda, hands(folder, subject)[0]).classifier.model
        joblib.dump(fitted, folder / f"csp_{subject}.joblib")
    write_config(folder, CONFIG)
    return folder, snakemake(folder, check=False)


def table(folder, name):
    return pd.read_parquet(folder / f"results/mine/tables/{name}.parquet")


def test_a_mistake_fails_the_run_in_one_line_and_the_others_reach_the_report(study):
    folder, output = study
    assert output.splitlines().count(LINE) == 1
    assert "Traceback" not in output
    assert "Error in rule" not in output
    page = (folder / "results/mine/report.html").read_text()
    assert "broken is missing from every table and figure of this dataset: `forward` gives" in page
    assert "deployed was trained elsewhere, and we cannot know on what" in page
    assert "The attack had no gradients, only scores from" in page
    assert set(table(folder, "speller_transfer").source_victim) == {"mdm", "my_lab:svm"}
    assert not [
        path for path in folder.glob("results/mine/[mt]*/**/*.*") if not path.stat().st_size
    ]


def test_the_next_run_tries_the_failed_decoder_again_and_no_other(study):
    planned = jobs(snakemake(study[0], "-n"))
    assert (planned["fit"], "train" in planned) == (1, False)


def test_each_reaches_every_imagery_table_that_is_true_of_it(study):
    fitted = {"my_lab:csp_lda", "net"}
    assert set(table(study[0], "imagery_scores").model) == {*fitted, "deployed", "safe"}
    for name in ("regions", "curves", "robustness"):
        assert set(table(study[0], f"imagery_{name}").model) == {*fitted, "deployed", "safe"}
    for name in ("maps", "probes"):
        assert set(table(study[0], f"imagery_{name}").model) == {*fitted, "deployed"}
    assert set(table(study[0], "imagery_calibration").model) == fitted
    assert set(table(study[0], "imagery_drop").model) == {*fitted, "safe"}
    accuracy = table(study[0], "imagery_summary").set_index(["model", "protocol"]).accuracy
    assert accuracy["deployed"].tolist() == [accuracy["my_lab:csp_lda", "within"]] * 2


def assert_same_rows(ours, theirs):
    assert ours.columns.tolist() == theirs.columns.tolist()
    ours, theirs = (
        frame.drop(columns=["dataset"]).reset_index(drop=True) for frame in (ours, theirs)
    )
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False)


def test_the_python_functions_give_the_tables_rows(study):
    folder, (train, test) = study[0], br.prepare(**SPELLING, **BRIEF)
    decoder = br.fit("my_lab:svm", train)
    frames = {
        "summary": br.score(decoder, test),
        "curves": br.attack(decoder, train, test),
        "robustness": br.robustness(decoder, train, test),
    }
    for name, ours in frames.items():
        rows = table(folder, f"speller_{name}").query("victim == 'my_lab:svm'")
        assert_same_rows(ours, rows[rows.perturbation == ours.perturbation[0]])
    for protocol, people in (("within", hands(folder, 1)[0]), ("loso", hands(folder, 2))):
        ours = br.score(br.fit("my_lab:csp_lda", people), hands(folder, 1)[1])
        scores = table(folder, "imagery_scores").query(
            "model == 'my_lab:csp_lda' and subject == '1'"
        )
        assert_same_rows(ours, scores[scores.protocol == protocol])


def test_stress_gives_the_tables_rows_with_a_guard_that_never_met_the_person(study):
    folder, scores = study[0], table(study[0], "fault_scores")
    train, test = br.prepare(**SPELLING, **BRIEF)
    assert_same_rows(
        br.stress(br.fit("my_lab:svm", train), test), scores.query("decoder == 'my_lab:svm'")
    )
    safe = br.load(folder / "results/mine/models/hands/safe/tuned/loso/1/seed-0.pt")
    ours = br.fit("tangent", hands(folder, 2), guard=True, name="safe")
    np.testing.assert_allclose(safe.guard.covariance, ours.guard.covariance)
    assert_same_rows(
        br.stress(ours, hands(folder, 1)[1], faults=["loose"]),
        scores.query("decoder == 'safe' and subject == '1' and protocol == 'loso'"),
    )
    assert "broken" not in set(scores.decoder)


def test_a_held_out_subjects_files_give_the_workflows_predictions(study, tmp_path):
    for path in study[0].glob("s*_raw.fif"):
        shutil.copy(path, tmp_path)
    entry = CONFIG["studies"]["mine"]["datasets"]["hands"]
    imagery = {
        "models": ["tangent"],
        "protocols": ["loso"],
        "faults": [],
        "shortcuts": False,
        "budgets_db": [],
    }
    write_config(
        tmp_path, {"studies": {"mine": {"datasets": {"hands": entry}, "imagery": imagery}}}
    )
    snakemake(tmp_path, "results/mine/tables/imagery_predictions.parquet")
    theirs = table(tmp_path, "imagery_predictions").query("subject == '1'")
    decoder = br.load(tmp_path / "results/mine/models/hands/tangent/tuned/loso/1/seed-0.pt")
    files = sorted(tmp_path.glob("s1_*"))
    for given, rows in ((files, theirs), (files[-1], theirs[theirs.is_test])):
        ours = decoder.predict(given)
        assert ours.predicted.tolist() == rows.predicted.tolist()
        np.testing.assert_allclose(ours.confidence, rows.confidence)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def make(:", "SyntaxError"),
        ("import sys; sys.exit(2)", "SystemExit: 2 (train.py, line 1)"),
        ("from .util import make", "ImportError"),
    ],
)
def test_a_module_that_cannot_be_imported_is_named_even_if_a_script_has_its_name(
    code, cause, tmp_path
):
    (tmp_path / "train.py").write_text(code)
    study = {"datasets": {"d": SPELLING}, "p300": {"victims": ["train:make"]}}
    write_config(tmp_path, {"studies": {"mine": study}})
    output = snakemake(tmp_path, "results/mine/models/d/train:make/1.pt", check=False)
    assert f"Error: decoder train:make: importing train:make failed with {cause}" in output
    assert "Traceback" not in output


def test_a_new_trained_file_reruns_only_its_subject(study):
    folder, target = study[0], "results/mine/tables/imagery_scores.parquet"
    assert jobs(snakemake(folder, target, "-n")) == {}
    shutil.copy(folder / "csp_1.joblib", folder / "csp_2.joblib")
    assert jobs(snakemake(folder, target, "-n")) == {
        "train": 1,
        "predict": 1,
        "explain": 1,
        "stress_imagery": 1,
        "without_regions": 1,
        "imagery_tables": 1,
    }
