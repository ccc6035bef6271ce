"""Subjects that differ, or that should and do not, from their files to the report."""

import json
import shutil

import pandas as pd

import bcirobust as br
from planted import HANDS, MATRIX, cued, spelled
from support import jobs, saved, snakemake, write_config

RECORDINGS = {"source": "recordings", "path": "s{subject}_raw.fif"}
IMAGERY = {
    "datasets": {"d": RECORDINGS | {"paradigm": "imagery", "events": HANDS}},
    "imagery": {"models": ["tangent"], "protocols": ["loso"], "shortcuts": False, "budgets_db": []},
}


def table(folder, name):
    return pd.read_parquet(folder / f"results/mine/tables/{name}.parquet")


def test_loso_takes_the_shared_channels_counts_every_cue_and_refuses_a_copy(tmp_path):
    for number in (1, 2):
        planted = cued(seed=number)
        planted.microvolts[3] *= number != 2
        raw = planted.raw()
        raw.annotations.append(3, 0.1, "BAD_" if number == 1 else "blink")
        saved(raw, tmp_path / f"s{number}_raw.fif")
    write_config(tmp_path, {"studies": {"mine": IMAGERY}})
    targets = [f"results/mine/tables/{name}.csv" for name in ("imagery_scores", "trial_counts")]
    snakemake(tmp_path, *targets)
    assert table(tmp_path, "imagery_scores").accuracy.min() >= 0.9
    counts = table(tmp_path, "trial_counts").groupby(["subject", "part"])[["n_used", "n_left_out"]]
    assert counts.sum().to_numpy().tolist() == [[10, 0], [19, 1], [10, 0], [20, 0]]
    (note,) = json.loads((tmp_path / "results/mine/work/d/audit.json").read_text())["notes"]
    assert note.endswith("the 3 channels that all of them have, which leaves out Pz (subject 2).")

    shutil.copy(tmp_path / "s1_raw.fif", tmp_path / "s1_old_raw.fif")
    output = snakemake(tmp_path, *targets, check=False)
    assert "s1_raw.fif (subject 1) and s1_old_raw.fif (subject 1_old) hold the same EEG" in output


def test_subjects_are_held_out_in_groups_and_each_keeps_its_rows(tmp_path):
    for number in range(1, 6):
        saved(cued(seed=number).raw(), tmp_path / f"s{number}_raw.fif")
    grouped = {"folds": 2, "budgets_db": [5, 60], "steps": 10, "attacked_subjects": 2}
    imagery = IMAGERY["imagery"] | grouped | {"faults": ["flat"]}
    write_config(tmp_path, {"studies": {"mine": IMAGERY | {"imagery": imagery}}})
    assert jobs(snakemake(tmp_path, "results/mine/tables/imagery_scores.csv"))["baseline"] == 2
    trained_on = {
        path.parent.name: br.load(path).origin.subjects
        for path in tmp_path.glob("results/mine/models/**/*.pt")
    }
    assert trained_on == {"group-1-of-2": ["2", "4"], "group-2-of-2": ["1", "3", "5"]}
    assert table(tmp_path, "imagery_scores").subject.tolist() == list("12345")
    assert table(tmp_path, "imagery_robustness").subject.tolist() == ["1", "3", "all"]
    assert table(tmp_path, "imagery/fault_scores").subject.nunique() == 5


def test_subjects_that_share_no_count_of_repeats_reach_the_report(tmp_path):
    for number, rounds in ((1, 3), (2, [4, 4, 4, 4, 2, 4])):
        planted, _ = spelled("BADGEF", rounds, seed=number)
        saved(planted.adding(100, 1).raw(), tmp_path / f"s{number}_raw.fif")
    brief = {
        "victims": ["lda"],
        "attacks": ["margin"],
        "steps": 3,
        "budgets_db": [5, 40],
        "repeats": [5],
    }
    study = {"datasets": {"d": RECORDINGS | MATRIX | {"text": "BADGEF"}}}
    write_config(
        tmp_path, {"studies": {"mine": study}, "p300": brief | {"delays_ms": [], "transfer": False}}
    )
    snakemake(tmp_path)
    clean = table(tmp_path, "speller_summary").query("perturbation == 'none'")
    assert clean[["subject", "repeats", "n_trials"]].to_numpy().tolist() == [
        ["1", 3, 2],
        ["2", 4, 1],
    ]
    page = (tmp_path / "results/mine/report.html").read_text()
    assert "Trials were left out: 1 of subject 1, 1 of subject 2." in page
