"""What reruns after each kind of change, on a small study and a copy of the workflow."""

import os
import shutil
import time
from contextlib import contextmanager

import pytest

from support import ROOT, jobs, saved, simulated_raw, snakemake, write_config

TARGETS = [
    f"results/mine/{name}"
    for name in (
        "tables/speller_scores.csv",
        "figures/spelling/keyboard.png",
        "tables/imagery_scores.csv",
    )
]
AUDIT = {"audit": 1}
SPELLER_TABLES = {"p300_tables": 1, "merge_tables": 1, "figure": 1}


def config(subjects=(1,), **p300):
    spelling = {
        "source": "simulated",
        "paradigm": "p300",
        "subjects": list(subjects),
        "n_channels": 4,
        "n_trials": 6,
        "n_repeats": 2,
    }
    hands = {
        "source": "recordings",
        "paradigm": "imagery",
        "path": "hands_raw.fif",
        "events": {"left_hand": "l", "right_hand": "r"},
    }
    return {
        "p300": {
            "victims": ["lda"],
            "faults": [],
            "attacks": ["paper"],
            "budgets_db": [],
            "delays_ms": [],
            "transfer": False,
        }
        | p300,
        "imagery": {
            "models": ["shallow"],
            "shortcuts": False,
            "budgets_db": [],
            "faults": [],
            "explain": [],
            "recipe_settings": {"tuned": {"epochs_within": 1, "min_steps": 1}},
        },
        "studies": {"mine": {"datasets": {"spelling": spelling, "hands": hands}}},
    }


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns")
    shutil.copytree(
        ROOT,
        folder / "workflow",
        ignore=shutil.ignore_patterns(".*", "results", "data", "tests", "__pycache__"),
    )
    saved(simulated_raw("imagery", n_channels=3, n_trials=12), folder / "hands_raw.fif").chmod(
        0o444
    )
    write_config(folder, config())
    snakemake(folder, *TARGETS, workflow=folder / "workflow")
    return folder


def reruns(folder, changed=None, workflow="workflow"):
    write_config(folder, changed or config())
    return jobs(snakemake(folder, *TARGETS, "-n", workflow=folder / workflow))


@contextmanager
def edited(path):
    content, stat = path.read_bytes(), path.stat()
    path.write_bytes(content + b"\n# an edit\n")
    yield
    path.write_bytes(content)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def test_nothing_reruns_unchanged_or_after_the_checkout_moves(built):
    assert reruns(built) == {}
    (built / "workflow").rename(built / "moved")
    try:
        assert reruns(built, workflow="moved") == {}
    finally:
        (built / "moved").rename(built / "workflow")


def test_a_new_subject_runs_only_its_own_jobs(built):
    assert (
        reruns(built, config(subjects=[1, 2]))
        == {"prepare_speller": 1, "fit": 1, "craft": 1, "evaluate": 1} | AUDIT | SPELLER_TABLES
    )


def test_an_edit_to_the_defences_rebuilds_the_tables(built):
    path = built / "workflow/scripts/bcirobust/registry.py"
    with edited(path):
        path.write_text(path.read_text() + 'DEFENCES["lda"] = ("eegnet",)\n')
        assert reruns(built) == SPELLER_TABLES


@pytest.mark.parametrize("planned_before", [False, True])
def test_a_copy_without_snakemakes_records_is_rebuilt(built, planned_before, tmp_path):
    shutil.copytree(
        built, tmp_path, ignore=shutil.ignore_patterns(".snakemake", "results"), dirs_exist_ok=True
    )
    if planned_before:
        reruns(tmp_path)
    shutil.copytree(built / "results", tmp_path / "results", copy_function=shutil.copy)
    now = time.time()
    for path in (tmp_path / "results").rglob("*"):  # all alike, so that no time gives a reason
        os.utime(path, (now, now))
    assert (
        reruns(tmp_path, config(epsilon=1)).items()
        >= ({"craft": 1, "evaluate": 1} | SPELLER_TABLES).items()
    )


def test_a_new_epsilon_refits_nothing(built):
    assert reruns(built, config(epsilon=1)) == {"craft": 1, "evaluate": 1} | SPELLER_TABLES


def test_a_new_fault_refits_nothing(built):
    assert reruns(built, config(faults=["pop"])) == {"stress_speller": 1} | SPELLER_TABLES


def test_a_setting_that_no_job_uses_reruns_nothing(built):
    assert reruns(built, config(steps=3, xdawn_filters=2)) == {}


@pytest.mark.parametrize("seconds", [1000, -1000], ids=["newer", "older"])
def test_a_replaced_input_reruns_its_dataset(built, seconds):
    stat = (path := built / "hands_raw.fif").stat()
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns + seconds * 10**9))
    planned = reruns(built)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert planned == {"prepare_imagery": 1, "train": 1, "predict": 1, "imagery_tables": 1} | AUDIT


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("reporting/figures/theme.py", {"figure": 1}),
        ("networks/training.py", {"train": 1, "predict": 1, "imagery_tables": 1}),
        ("perturbations/paper_p300.py", {"craft": 1, "evaluate": 1} | SPELLER_TABLES),
        ("networks/deep4.py", {}),
        ("speller/p300/riemann.py", {}),
    ],
)
def test_a_library_edit_reruns_exactly_what_uses_it(built, module, expected):
    with edited(built / "workflow/scripts/bcirobust" / module):
        assert reruns(built) == expected
