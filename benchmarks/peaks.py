"""Each rule's peak memory and processor time at the papers' sizes: python benchmarks/peaks.py.

It writes `peaks.json`, which the tests hold the rules' requests against. The files hold simulated
EEG in the original layouts. Where a job repeats one piece of work, such as a budget or an epoch,
that is run once, and the whole job's time is multiplied by the number of repeats.
Arguments narrow it to the targets whose paths hold one of them, and keep the other entries.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import yaml
from scipy.io import savemat

from bcirobust.cli import workflow_folder
from bcirobust.recordings.public.sources import PUBLIC
from bcirobust.recordings.receipt import sha256_of
from bcirobust.workflow import ledger
from sizes import competition_iii, ssvep_benchmark

P300, SSVEP = "results/benchmark/work/bci3_ii/A", "results/benchmark/work/wang2016/1"
MODELS, GRAZ = "results/benchmark/models", "results/benchmark/work/bnci2014_001"
# Each target, and how often its job repeats what is run here.
TARGETS = {
    **{
        f"{MODELS}/bci3_ii/{victim}/A.pt": 1
        for victim in ("ridge_riemann", "robust_eegnet", "ridge_lda")
    },
    **{
        f"{victim}/{name}": repeats
        for victim in (f"{P300}/xdawn_riemann", f"{P300}/eegnet", f"{SSVEP}/fbcca")
        for name, repeats in (
            ("scores.parquet", 1),
            ("delays.parquet", 9),
            ("curves.parquet", 19),
            ("examples/paper.npz", 1),
        )
    },
    f"{P300}/xdawn_riemann/faults.parquet": 1,
    f"{MODELS}/bnci2014_001/deep4/thesis/loso/1/seed-0.pt": 15,
    f"{MODELS}/bnci2014_001/deep4/tuned/loso/1/seed-0.pt": 11,
    f"{MODELS}/bnci2014_001/deep4/tuned/pooled/all/seed-0.pt": 11,
    f"{MODELS}/bnci2014_001/fbcsp/thesis/loso/1/seed-0.pt": 1,
    f"{GRAZ}/1/deep4/thesis/loso/seed-0/maps.parquet": 1,
    f"{GRAZ}/1/deep4/tuned/loso/seed-0/calibration.parquet": 6,
    # For three seeds, and for `loso`, which predicts twice the trials.
    f"{GRAZ}/adapted/deep4/adapted/pooled.parquet": 6,
    f"{GRAZ}/predictions/deep4/tuned/pooled.parquet": 6,
}
ONCE = {"budgets_db": [24], "delays_ms": [200]}


def write_downloads(cache: Path) -> str:
    """Returns the checksum that stands in for the SSVEP file's."""
    folders = {
        name: cache / PUBLIC[name].cache_folder for name in ("bci3_ii", "wang2016", "bnci2014_001")
    }
    for folder in folders.values():
        folder.mkdir(parents=True)
    competition_iii(folders["bci3_ii"])
    with ZipFile(
        folders["bci3_ii"] / "BCI_Comp_III_Wads_2004.zip", "w", ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for path in list(folders["bci3_ii"].glob("*.mat")):
            archive.write(path, path.name)
            path.unlink()
    ssvep_benchmark(folders["wang2016"])
    rng = np.random.default_rng(0)
    for subject in PUBLIC["bnci2014_001"].subjects:
        for name in PUBLIC["bnci2014_001"].file_names(subject):
            savemat(
                folders["bnci2014_001"] / name,
                {"data": np.array([_graz_run(rng, 48 * (k > 2)) for k in range(9)], object)},
            )
    return sha256_of(folders["wang2016"] / "S1.mat")


def _graz_run(rng: np.random.Generator, n_trials: int) -> dict[str, Any]:
    return {
        "X": rng.standard_normal((96_735 if n_trials else 25_000, 25), np.float32),
        "trial": 251 + 2000 * np.arange(n_trials),
        "y": 1 + rng.permutation(n_trials) % 4,
        "fs": 250,
        "classes": np.array(["left hand", "right hand", "feet", "tongue"], object),
        "artifacts": np.zeros(n_trials, int),
        "age": 25,
        "gender": "female",
    }


def main(wanted: list[str]) -> None:
    targets = [name for name in TARGETS if not wanted or any(part in name for part in wanted)]
    with tempfile.TemporaryDirectory() as scratch:
        folder, one_epoch = Path(scratch), {"epochs_across": 1}
        config = {
            "downloads": {"sha256": {"wang2016/S1.mat": write_downloads(folder / "data")}},
            "p300": ONCE,
            "ssvep": ONCE,
            "studies": {"benchmark": {"imagery": {"seeds": [0]}}},
            "imagery": {
                "calibration_trials": [],
                "recipe_settings": {"thesis": one_epoch, "tuned": one_epoch},
            },
        }
        (folder / "c.yaml").write_text(yaml.safe_dump(config))
        options = [
            "--cores",
            "1",
            "--configfile",
            "c.yaml",
            *("--config", "preload=false"),  # as on a cluster
            "-s",
            str(workflow_folder() / "Snakefile"),
        ]
        subprocess.run(
            [sys.executable, "-m", "snakemake", *targets, *options], cwd=folder, check=True
        )
        entries = {
            entry["outputs"][0]: entry
            for entry in ledger.read(folder / "results/benchmark").values()
        }
        jobs = {
            output: {
                "peak_mb": entry["peak_mb"],
                "seconds": round(
                    entry["seconds"] * max(TARGETS.get(name, 1) for name in entry["outputs"])
                ),
            }
            for output, entry in sorted(entries.items())
            if "/downloads/" not in output
        }
        files = [
            *folder.glob("data/**/*.*"),
            *(folder / name for e in entries.values() for name in e["outputs"]),
        ]
        sizes = {str(path.relative_to(folder)): path.stat().st_size for path in sorted(files)}
    path = Path(__file__).with_name("peaks.json")
    kept = json.loads(path.read_text()) if wanted else {"jobs": {}, "bytes": {}}
    peaks = {"jobs": kept["jobs"] | jobs, "bytes": kept["bytes"] | sizes}
    path.write_text(json.dumps(peaks, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
