"""Time the workflow on one core, at the papers' sizes: python benchmarks/sizes.py [CASE ...].

The files hold simulated EEG in the original datasets' layouts; only the times mean anything.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy.io import savemat

from bcirobust.cli import workflow_folder
from bcirobust.fields import Paradigm
from bcirobust.recordings.dataset import Dataset
from bcirobust.recordings.public.sources import PUBLIC, WADSWORTH
from bcirobust.recordings.public.wang2016 import FLICKER_ONSET, ROWS
from bcirobust.recordings.run import Run, read_runs
from bcirobust.recordings.subject import Subject

PAPER = {"attacks": ["paper"], "budgets_db": [], "delays_ms": [], "transfer": False}


def simulated(paradigm: Paradigm, **keys: Any) -> Subject:
    entry = {"source": "simulated", "paradigm": paradigm, "subjects": [1]} | keys
    return Dataset.of("simulated", entry, "sizes").subjects["1"]


def _runs(subject: Subject) -> list[Run]:
    return read_runs(subject.recordings(), subject.entry, lambda _: True)


def competition_iii(folder: Path) -> dict[str, Any]:
    runs, keys = (
        _runs(simulated("p300", n_channels=64, n_trials=185)),
        "".join(WADSWORTH["matrix"]),
    )
    states = np.zeros((2, 185, runs[0].signals.shape[1]), np.float32)
    text = ""
    for trial, run in enumerate(runs):
        codes = run.cues.names.astype(int)
        states[:, trial, run.cues.onsets] = codes, np.asarray(run.is_target)
        column, row = np.unique(codes[run.is_target])
        text += keys[6 * (row - 7) + column - 1]
    for session, part in (("Train", slice(85)), ("Test", slice(85, None))):
        content = {
            "Signal": np.array([run.signals.T.round() for run in runs[part]], np.float32),
            "StimulusCode": states[0, part],
        }
        content["Flashing"] = states[0, part].clip(max=1)
        labels = (
            {"StimulusType": states[1, part], "TargetChar": text[part]}
            if session == "Train"
            else {}
        )
        savemat(folder / f"Subject_A_{session}.mat", content | labels)
    return {"source": "bci3_ii", "path": "."}


def ssvep_benchmark(folder: Path, n_blocks: int = 6) -> dict[str, Any]:
    runs = _runs(simulated("ssvep", n_trials=40 * n_blocks, n_classes=40))
    order = np.argsort(np.argsort(list(PUBLIC["wang2016"].presets["events"].values())))
    data = np.zeros((64, 1500, 40, n_blocks), np.float32)
    for block, run in enumerate(runs):
        trials = run.signals.reshape(9, 40, 1000)[:, order].swapaxes(1, 2)
        data[list(ROWS.values()), :, :, block] = np.pad(
            trials, ((0, 0), (FLICKER_ONSET, 375), (0, 0)), "reflect"
        )
    savemat(folder / "S1.mat", {"data": data})
    return {"source": "wang2016", "path": "."}


def timed(folder: Path, label: str, *arguments: str) -> None:
    command = [
        sys.executable,
        "-m",
        "snakemake",
        *arguments,
        "--cores",
        "1",
        "--configfile",
        "c.yaml",
    ]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, "-s", workflow_folder() / "Snakefile", "--quiet", "all"],
        cwd=folder,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    outcome = (
        "failed"
        if status
        else f"{seconds:.0f} s ({usage.ru_utime + usage.ru_stime:.0f} s of processor)"
    )
    print(f"{label}: {outcome}, peak {usage.ru_maxrss / 1e6:.2f} GB", flush=True)


def main(cases: list[str]) -> None:
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            folder, paradigm = Path(scratch), case.partition("_")[0]
            if case == "plan":
                (folder / "c.yaml").write_text("imagery: {seeds: [0, 1, 2]}")
                timed(folder, "a dry run of paper with three seeds", "paper", "--dry-run")
                continue
            n_blocks = 60 if case.endswith("x10") else 6
            write = (
                competition_iii if case == "p300" else partial(ssvep_benchmark, n_blocks=n_blocks)
            )
            with ProcessPoolExecutor(1) as elsewhere:  # a child's peak memory starts at ours
                entry = elsewhere.submit(write, folder).result()
            studies = {
                "table": {"datasets": {"d": entry}, paradigm: PAPER},
                "whole": {"datasets": {"d": entry}},
            }
            (folder / "c.yaml").write_text(yaml.safe_dump({"studies": studies}))
            timed(
                folder, f"{case}, from file to table", "results/table/tables/speller_scores.parquet"
            )
            if case == paradigm:
                fitted = "A/xdawn_riemann" if case == "p300" else "1/cca"
                timed(
                    folder,
                    f"{case}, from file to curves",
                    f"results/whole/work/d/{fitted}/curves.parquet",
                )


if __name__ == "__main__":
    main(sys.argv[1:] or ["p300", "ssvep", "ssvep_x10", "plan"])
