"""What `paper` and `benchmark` ask Slurm for, beside what their jobs took at full size.

`test_deployment.py` shows that `sbatch` is asked for the resources that are printed here.
"""

import json
import re
from itertools import product

import pytest

from support import ROOT, run, snakemake_command

PEAKS = json.loads((ROOT / "benchmarks/peaks.json").read_text())
# The measured jobs that `paper` has too.
IN_PAPER = re.compile(
    r"/(xdawn_riemann/A|A/(train|xdawn_riemann/(scores|delays|examples|paper))|\d/imagery|250Hz|deep4/thesis)"
)


def requests(folder, study, *targets, profile="slurm-gpu"):
    """By each job's first output. Files of the measured sizes stand in for the recordings and for
    what the jobs before it make."""
    every_seed = {
        name.replace("loso/1/seed-0.pt", f"{protocol}/1/seed-0.pt").replace(
            "-0.pt", f"-{seed}.pt"
        ): size
        for name, size in PEAKS["bytes"].items()
        for protocol, seed in product(("loso", "within"), range(3))
    }
    for name, size in every_seed.items():
        path = folder / name.replace("/benchmark/", f"/{study}/")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            if "/downloads/" in name:
                file.write('{"generation": 0, "stamps": {}}')
            else:
                file.truncate(size)
    options = [
        "-n",
        "-F",
        "--profile",
        str(ROOT / "profiles" / profile),
        "--executor",
        "local",
        "--cores",
        "64",
    ]
    output = run(snakemake_command(*targets, *options), folder)
    assert "Group job" not in output
    found = {}
    for job in output.split("\nrule ")[1:]:
        printed = dict(re.findall(r"^    (\w+): (.*)", job, re.MULTILINE))
        if "output" not in printed:  # a target
            continue
        resources = dict(pair.split("=") for pair in printed["resources"].split(", "))
        found[printed["output"].split(", ")[0]] = resources | {
            "threads": printed.get("threads", "1")
        }
    return found


@pytest.mark.parametrize("study", ["paper", "benchmark"])
def test_each_request_covers_its_measured_peak_with_one_core_and_at_most_one_gpu(study, tmp_path):
    measured = {
        name.replace("/benchmark/", f"/{study}/"): peak
        for name, peak in PEAKS["jobs"].items()
        if not name.endswith("audit.json") and (study == "benchmark" or IN_PAPER.search(name))
    }
    asked = requests(tmp_path, study, *(["paper"] if study == "paper" else measured))
    assert len(measured) > 15
    assert {(job["threads"], job.get("gpu", "0")) for job in asked.values()} == {
        ("1", "0"),
        ("1", "1"),
    }
    for name, peak in measured.items():
        memory, seconds = int(asked[name]["mem_mb"]), 60 * int(asked[name]["runtime"])
        assert 1.25 * peak["peak_mb"] < memory < 2500 + 3 * peak["peak_mb"], name
        assert 1.5 * peak["seconds"] < seconds, name


def test_a_downloaded_recording_is_sized_by_itself_and_not_by_its_receipt(tmp_path):
    asked = requests(tmp_path, "benchmark", target := "results/benchmark/work/wang2016/1/train.npz")
    megabytes = PEAKS["bytes"]["data/MNE-wang-data/zenodo/14865172/S1.mat"] / 1e6
    assert int(asked[target]["mem_mb"]) == pytest.approx(2000 + 12 * megabytes, abs=2)
