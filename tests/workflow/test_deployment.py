"""Other ways to run the workflow: from elsewhere, as a module, and on Slurm."""

import os
import re
import subprocess

import pandas as pd
import pytest
import torch

from support import ROOT, jobs, run, snakemake, snakemake_command, write_config

TARGET = "results/mine/tables/ssvep/speller_scores.parquet"
ENTRY = {
    "source": "simulated",
    "paradigm": "ssvep",
    "subjects": [1],
    "n_classes": 4,
    "n_trials": 12,
}
BRIEF = {
    "faults": [],
    "attacks": ["margin"],
    "steps": 5,
    "budgets_db": [],
    "delays_ms": [],
    "transfer": False,
}
CONFIG = {"studies": {"mine": {"datasets": {"d": ENTRY}, "ssvep": BRIEF}}}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """The table of a plain run, which is started from another folder."""
    folder = tmp_path_factory.mktemp("local")
    write_config(folder, CONFIG)
    snakemake(folder, TARGET, "--directory", "my wörk")
    return pd.read_parquet(folder / "my wörk" / TARGET)


def test_as_a_module_it_gives_the_same_table(local, tmp_path):
    (tmp_path / "Snakefile").write_text(
        f"module bcirobust:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: "
        f"{CONFIG!r}\n\nuse rule * from bcirobust as bci_*\n"
    )
    snakemake(tmp_path, TARGET, workflow=tmp_path)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / TARGET), local)
    assert "bci_report" in jobs(snakemake(tmp_path, "bci_mine", "-n", workflow=tmp_path))


@pytest.mark.skipif(
    not os.environ.get("BCIROBUST_SLURM"),
    reason="set BCIROBUST_SLURM=1 where there is a Slurm; .ci/run starts one",
)
def test_on_slurm_it_gives_the_same_table(local, tmp_path):
    write_config(tmp_path, CONFIG)
    site = ["--slurm-status-command", "squeue", "--slurm-no-account"]
    impatient = [
        "--slurm-init-seconds-before-status-checks",
        "2",
        "--seconds-between-status-checks",
        "2",
    ]
    profile = ["--profile", str(ROOT / "profiles/slurm"), "--configfile", "mine.yaml"]
    output = run(snakemake_command(TARGET, *profile, *site, *impatient, "--verbose"), tmp_path)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / TARGET), local)
    submitted = r"\nrule \w+:.*?resources: (.*?)\n.*?submitted with SLURM jobid (\d+)"
    sent = re.findall(submitted, output, re.DOTALL)
    assert len(sent) == 4
    for resources, number in sent:  # Slurm is asked for what Snakemake prints, and for one core
        asked = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", resources)}
        shown = subprocess.check_output(["scontrol", "show", "job", number], text=True)
        hours, minutes = divmod(asked["runtime"], 60)
        assert {
            "JobState=COMPLETED",
            "CPUs/Task=1",
            f"TimeLimit={hours:02}:{minutes:02}:00",
        } <= set(shown.split())
        assert f"MinMemoryNode={asked['mem_mb']}M" in shown


def test_a_job_that_reserved_a_gpu_does_not_run_without_one(tmp_path):
    write_config(tmp_path, CONFIG)
    target = "results/mine/templates/d/1/cca/margin.npz"
    command = snakemake_command(
        target, "--cores", "1", "--configfile", "mine.yaml", "--set-resources", "craft:gpu=1"
    )
    assert "is to run on a GPU, but it sees none" in run(
        command, tmp_path, check=False, CUDA_VISIBLE_DEVICES=""
    )


def test_the_gpu_profile_asks_for_a_gpu_for_training_only(tmp_path):
    output = run(
        snakemake_command(
            "-n",
            "--profile",
            str(ROOT / "profiles/slurm-gpu"),
            "--executor",
            "local",
            "--cores",
            "2",
        ),
        tmp_path,
    )
    asking = {job.partition(":")[0] for job in output.split("rule ") if "gpu=1" in job}
    assert {"train", "curve"} <= asking
    assert not asking & {"figure", "fit", "prepare_imagery"}


def test_stacked_seeds_train_in_one_job_and_leave_a_checkpoint_each(tmp_path):
    entry = {
        "source": "simulated",
        "paradigm": "imagery",
        "subjects": [1],
        "n_channels": 3,
        "n_trials": 16,
    }
    imagery = {
        "seeds": [3, 4],
        "stack_seeds": True,
        "recipe_settings": {"tuned": {"epochs_within": 1, "min_steps": 2}},
    }
    write_config(tmp_path, {"studies": {"mine": {"datasets": {"d": entry}, "imagery": imagery}}})
    targets = [f"results/mine/models/d/shallow/tuned/within/1/seed-{seed}.pt" for seed in (3, 4)]
    assert jobs(snakemake(tmp_path, *targets)) == {
        "prepare_imagery": 1,
        "train_stack": 1,
        "train": 2,
    }
    first, second = (
        torch.load(tmp_path / target, weights_only=True)["state_dict"]["bnorm.running_var"]
        for target in targets
    )
    assert not torch.equal(first, second)


def test_as_a_module_the_manuals_hook_fails_the_run_for_a_faulty_decoder(tmp_path):
    (tmp_path / "lab.py").write_text("def make(): return 3")
    write_config(tmp_path, CONFIG | {"ssvep": {"victims": ["lab:make"]}})
    (snakefile,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/cluster.md").read_text(), re.S)
    (tmp_path / "Snakefile").write_text(snakefile.replace("<checkout>", str(ROOT)))
    output = snakemake(
        tmp_path, "results/mine/models/d/lab:make/1.pt", workflow=tmp_path, check=False
    )
    assert "Error: decoder lab:make: int is no torch module" in output
