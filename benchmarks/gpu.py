"""A sweep and two curves on one device: python benchmarks/gpu.py cpu|cuda [CASE ...].

Each runs through Snakemake on two cores, from simulated EEG of the papers' sizes to its table.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from studies import NEW_FEATURES_OFF, STUDY, snakemake

_PEOPLE = {"paradigm": "imagery", "subjects": [1, 2, 3, 4, 5, 6], "n_trials": 576, "n_classes": 4}
_LOSO = NEW_FEATURES_OFF["imagery"] | {"protocols": ["loso"], "explain": [], "calibrate": []}
_CURVES: dict[str, Any] = {"faults": [], "delays_ms": []}
_THREE_SEEDS = _LOSO | {"models": ["eegnet"], "seeds": [0, 1, 2]}
# Each case's dataset and settings.
CASES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "sweep": (_PEOPLE, _LOSO),
    "seeds": (_PEOPLE, _THREE_SEEDS),
    "stacked": (_PEOPLE, _THREE_SEEDS | {"stack_seeds": True}),
    "p300": ({"paradigm": "p300", "subjects": [1], "n_channels": 64, "n_trials": 185}, _CURVES),
    "ssvep": ({"paradigm": "ssvep", "subjects": [1], "n_classes": 40, "n_trials": 240}, _CURVES),
}


def timed(case: str, device: str, folder: Path) -> str:
    entry, settings = CASES[case]
    paradigm = entry["paradigm"]
    study = {"datasets": {"d": {"source": "simulated"} | entry}, paradigm: settings}
    table, column = (
        ("imagery_scores", "accuracy")
        if paradigm == "imagery"
        else ("speller_robustness", "spr_at_50_db")
    )
    target = f"{STUDY}/tables/{table}.parquet"
    run = snakemake(folder, {"device": device, "studies": {"s": study}}, target)
    mean = pd.read_parquet(folder / target)[column].mean()
    return f"{case} on {device}: {run.seconds:.0f} s, mean {column} {mean:.3f}"


def main(device: str, *cases: str) -> None:
    for case in cases or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            print(timed(case, device, Path(scratch)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
