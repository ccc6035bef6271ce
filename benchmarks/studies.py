"""Whole studies through Snakemake on two cores, beside the first release and beside moabb.

The features that the other side lacks are turned off. `BCIROBUST_RECORDINGS` names the recordings.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from crossings import changes
from timing import Measured, row

ROOT, RELEASE, CORES = Path(__file__).parents[1], "a2e3454", "2"
STUDY = "results/s"
_SPELLER = {"faults": [], "trim_band": False, "mains": "none"}
NEW_FEATURES_OFF = {
    "p300": _SPELLER,
    "ssvep": _SPELLER,
    "imagery": {"faults": [], "shortcuts": False, "budgets_db": []},
}


def datasets() -> dict[str, dict[str, Any]]:
    if not (name := os.environ.get("BCIROBUST_RECORDINGS")):
        raise SystemExit("the group `study` needs BCIROBUST_RECORDINGS")
    folder, own = Path(name).absolute(), {"source": "recordings"}
    graz = f"{folder}/graz_2b/sub-{{subject}}_ses-{{session}}-epo.fif"
    return {
        "bci2_iib": {"source": "bci2_iib", "path": f"{folder}/bci2_iib"},
        "jfpm": own
        | {"paradigm": "ssvep", "path": f"{folder}/jfpm/s{{subject}}-epo.fif"}
        | {"ssvep": {"band": [7, 45]}},
        "graz_2b": own | {"paradigm": "imagery", "path": graz, "test_sessions": [4, 5]},
        "eegmmidb": own
        | {"paradigm": "imagery", "path": f"{folder}/eegmmidb/S{{subject}}R{{run}}.edf"}
        | {"events": {"T1": "left_hand", "T2": "right_hand"}},
    }


def timed(command: Sequence[Any], folder: Path, **environment: str) -> Measured:
    """Its result is the folder."""
    start = time.perf_counter()
    with (folder / "output.txt").open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, stdout=output, stderr=output, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit((folder / "output.txt").read_text()[-3000:])
    processor = usage.ru_utime + usage.ru_stime
    return Measured(time.perf_counter() - start, usage.ru_maxrss / 1024, folder, processor)


def snakemake(
    folder: Path, config: dict[str, Any], *arguments: str, workflow: Path = ROOT, **environment: str
) -> Measured:
    (folder / "c.yaml").write_text(yaml.safe_dump(config))
    options = ["--snakefile", workflow / "Snakefile", "--cores", CORES, "--configfile", "c.yaml"]
    return timed([sys.executable, "-m", "snakemake", *arguments, *options], folder, **environment)


def built(scratch: Path, workflow: Path, study: dict[str, Any], *arguments: str) -> Measured:
    config = (NEW_FEATURES_OFF if workflow == ROOT else {}) | {"studies": {"s": study}}
    folder = Path(tempfile.mkdtemp(dir=scratch))
    return snakemake(folder, config, *arguments, workflow=workflow, PYTHONPATH="")


@contextmanager
def release() -> Iterator[Path]:
    """A copy of it, in a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
        yield Path(scratch)


def _beside_the_release(name: str) -> Iterator[dict[str, Any]]:
    """`difference` is that of the mean accuracies; for a speller, the worst of any crossing."""
    study = {"datasets": {name: datasets()[name]}}
    with release() as first:
        ours, theirs = (built(first, workflow, study) for workflow in (ROOT, first))
        today, before = ours.result / STUDY, theirs.result / STUDY
        if study["datasets"][name].get("paradigm") == "imagery":
            change = _accuracy(today) - _accuracy(before)
        else:
            change = changes(today, before).min()
    yield row("study", name, "released", ours, theirs, change)


def _accuracy(study: Path) -> float:
    return pd.read_parquet(study / "tables/imagery_scores.parquet").accuracy.mean()


def study_p300() -> Iterator[dict[str, Any]]:
    return _beside_the_release("bci2_iib")


def study_ssvep() -> Iterator[dict[str, Any]]:
    return _beside_the_release("jfpm")


def study_imagery() -> Iterator[dict[str, Any]]:
    return _beside_the_release("graz_2b")


def study_sweep() -> Iterator[dict[str, Any]]:
    """`difference` is that of the mean accuracies; moabb's side has no alignment."""
    entry = datasets()["eegmmidb"]
    only = {"models": ["eegnet"], "protocols": ["loso_all"], "explain": [], "calibrate": []}
    with tempfile.TemporaryDirectory() as name:
        scratch, peer = Path(name), Path(__file__).with_name("moabb_sweep.py")
        ours = built(scratch, ROOT, {"datasets": {"d": entry}, "imagery": only})
        theirs = timed([sys.executable, peer, entry["path"], CORES], scratch)
        change = _accuracy(ours.result / STUDY) - pd.read_csv(scratch / "scores.csv").score.mean()
    yield row("study", "eegmmidb, loso", "moabb with braindecode", ours, theirs, change)


def study_plan() -> Iterator[dict[str, Any]]:
    with release() as first:
        for n_subjects in (100, 200):
            subjects = list(range(1, n_subjects + 1))
            entry = {"source": "simulated", "paradigm": "imagery", "subjects": subjects}
            study = {"datasets": {"d": entry}}
            ours, theirs = (built(first, flow, study, "--dry-run") for flow in (ROOT, first))
            yield row("study", f"dry run, {n_subjects} subjects", "released", ours, theirs, np.nan)
