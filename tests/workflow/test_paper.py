"""The `paper` study from download to report, on miniatures served from loopback."""

import os
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pandas as pd
import pytest

import miniatures
from bcirobust.recordings.receipt import sha256_of
from support import jobs, snakemake, write_config

SUBJECTS = {
    "bci3_ii": ["A"],
    "bnci2014_008": ["1"],
    "wang2016": ["26"],
    "bnci2014_001": ["1"],
    "bnci2014_002": ["1"],
    "bnci2014_004": ["1", "2"],
    "bnci2015_001": ["8"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, host = tmp_path_factory.mktemp("paper"), tmp_path_factory.mktemp("host")
    for source, subjects in SUBJECTS.items():
        for subject in subjects:
            miniatures.write(source, host / source, subject)
    with miniatures.serving(partial(SimpleHTTPRequestHandler, directory=host)) as url:
        config = {
            "downloads": {
                "urls": {source: f"{url}/{source}" for source in SUBJECTS},
                "sha256": {"wang2016/S26.mat": sha256_of(host / "wang2016/S26.mat")},
            },
            "p300": {"noise_runs": 1, "delays_ms": [0, 100]},
            "ssvep": {"noise_runs": 1, "delays_ms": [0, 100]},
            "imagery": {
                "models": ["shallow"],
                "explain": [],
                "recipe_settings": {"thesis": {"epochs_within": 1, "epochs_across": 1}},
            },
            "studies": {
                "paper": {
                    "datasets": {source: {"subjects": own} for source, own in SUBJECTS.items()}
                }
            },
        }
        write_config(folder, config)
        assert snakemake(folder, "paper").count("The report is at") == 1
    return folder


def table(folder, name):
    return pd.read_parquet(folder / f"results/paper/tables/{name}.parquet")


def test_the_whole_study_is_planned_offline(tmp_path):
    planned = jobs(snakemake(tmp_path, "paper", "-n"))
    assert (planned["download"], planned["fit"], planned["train"]) == (109, 18, 3 * (2 * 44 + 4))
    assert not (tmp_path / "data").exists()


def test_the_score_table_has_the_documented_rows(folder):
    scores = table(folder, "speller_scores")
    counts = scores.groupby(["dataset", "perturbation"]).size()
    assert counts["wang2016"].to_dict() == {"gaussian": 1, "none": 1, "paper": 40, "periodic": 1}
    assert counts["bci3_ii"].to_dict() == {"gaussian": 1, "none": 1, "paper": 36}
    assert (scores.repeats.isna() == (scores.paradigm == "ssvep")).all()
    assert (scores.attacker_char.notna() == (scores.perturbation == "paper")).all()
    assert not scores.simulated.any()


def test_published_values_stand_beside_ours(folder):
    second = table(folder, "zhang_table2").set_index("values")
    assert (second.clean_score.to_dict(), second.attacker_itr["published"]) == (
        {"ours": 1, "published": 0.9},
        229.9,
    )
    assert table(folder, "imagery_drop").published_drop.dropna().tolist() == [pytest.approx(0.2029)]
    assert r"& 229.9 \\" in (folder / "results/paper/tables/zhang_table2.tex").read_text()


def test_every_imagery_trial_is_scored(folder):
    scores = table(folder, "imagery_scores").query("dataset == 'bnci2014_004' and subject == '2'")
    assert dict(zip(scores.protocol, scores.n_trials, strict=True)) == {
        "within": 8,
        "pooled": 8,
        "loso": 8,
        "loso_all": 20,
    }


def test_the_report_is_offline_flags_chance_and_gives_checksums(folder):
    page = (folder / "results/paper/report.html").read_text()
    assert "At chance on clean data" in page
    assert "and no loso" in page
    assert sha256_of(folder / "data/bci3_ii/BCI_Comp_III_Wads_2004.zip") in page
    assert (
        page.count("<img")
        == page.count('src="data:')
        == len(list(folder.glob("results/paper/figures/**/*.pdf")))
    )


def test_no_job_wrote_to_the_home_folder_and_a_second_run_does_nothing(folder):
    assert [
        p for p in (folder / "home").rglob("*") if p.is_file() and "snakemake" not in p.parts
    ] == []
    assert "Nothing to be done" in snakemake(folder, "paper")


def test_snakemakes_own_report_has_the_captions(folder):
    snakemake(folder, "paper", "--report", "all.html")
    assert "How often the speller types each key" in (folder / "all.html").read_text()


def test_a_file_replaced_in_the_cache_is_checked_and_read_again(folder):
    os.utime(folder / "data/MNE-wang-data/zenodo/14865172/S26.mat", (0, 0))
    planned = jobs(snakemake(folder, "paper", "-n"))
    assert (planned["download"], planned["prepare_speller"], planned.get("train")) == (1, 1, None)


def test_downloads_outlive_a_forced_rerun_and_the_deletion_of_all_output(folder):
    cached = {path: path.stat().st_mtime_ns for path in (folder / "data").rglob("*.mat")}
    snakemake(folder, "results/paper/work/wang2016/downloads/S26.mat.json", "-F")
    snakemake(folder, "paper", "--delete-all-output")
    assert not (folder / "results/paper/report.html").exists()
    assert len(cached) == 13
    assert {path: path.stat().st_mtime_ns for path in cached} == cached
