"""Every built-in decoder under everyday faults, with and without the guard, on real recordings:
python benchmarks/faults.py RECORDINGS [DATASET ...] [DECODER ...].

It prints the means at severity 2.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import torch

import bcirobust as br
from bcirobust.errors import NotRun
from bcirobust.perturbations.faults import FAULTS, Lots
from bcirobust.recordings.discovery import by_pattern
from bcirobust.registry import BUILT_IN, MODELS, VICTIMS

Case = tuple[Any, list[Any]]
"""Training trials, and the test trials of each subject who is scored."""


DRAWS = dict.fromkeys(["exoskeleton", "muse", "physionet"], 10)
"""Of each fault, where one test trial is worth a point or more."""
HANDS: dict[str, Any] = {"paradigm": "imagery", "events": {"T1": "left", "T2": "right"}}
FLICKER = {"paradigm": "ssvep", "calibration_blocks": 2}
# Each dataset's path, its subjects, and how it is read. A path with a star gives a case a file.
WITHIN: dict[str, tuple[str, tuple[int, ...], dict[str, Any]]] = {
    "bci2_iib": ("bci2_iib", (1,), {"source": "bci2_iib"}),
    "bnci2015_003": ("bnci2015_003", (6, 7, 8), {"source": "bnci2015_003"}),
    "bci2000": (
        "bci2000/eeg3_{run}.dat",
        (),
        {"paradigm": "p300", "code_order": "rows_first", "text": {1: "T3OF", 2: "6MK?"}}
        | {"matrix": ["ABCDEF", "GHIJKL", "MNOPQR", "STUVWX", "YZ1234", "56789?"]},
    ),
    "openvibe": (
        "openvibe/*.gdf",
        (),
        {"paradigm": "p300", "code_order": "rows_first", "target_events": [33285]}
        | {"matrix": [[f"{row}{column}" for column in range(7)] for row in "ABCDEFG"]}
        | {"events": {33024 + code: code for code in range(1, 15)}},
    ),
    "jfpm": ("jfpm/s{subject}-epo.fif", (1, 3, 4, 6, 8, 9), FLICKER),
    "exoskeleton": (
        "exoskeleton/*/*.gdf",
        (),
        FLICKER | {"events": {33025: 13, 33026: 21, 33027: 17}, "window": [2, 5]},
    ),
    "muse": (
        "muse/*.csv",
        (),
        FLICKER
        | {"events": {1: 30, 2: 20}, "window": [0.5, 2.5], "rate": 256}
        | {"channels": ["TP9", "AF7", "AF8", "TP10", "Right AUX"]},
    ),
    "graz_2b": (
        "graz_2b/sub-{subject}_ses-{session}-epo.fif",
        (1, 3, 4, 6, 7, 9),
        {"paradigm": "imagery", "test_sessions": [4, 5]},
    ),
    "physionet": ("physionet/S{subject}R{run}.edf", (), HANDS),
}


def cases(folder: Path, dataset: str) -> Iterator[Case]:
    """`within`, but for `eegmmidb`: with its 45 trials a person, eight train and eight are new."""
    if dataset == "eegmmidb":
        path = folder / "eegmmidb/S{subject}R{run}.edf"
        people = [br.prepare(path, subject=s, **HANDS) for s in by_pattern(str(path))]
        parts = [part for person in people for part in person]
        yield parts[:16], parts[16:]
        return
    name, subjects, keys = WITHIN[dataset]
    paths = sorted(folder.glob(name)) if "*" in name else [folder / name]
    for path, subject in product(paths, subjects or [None]):
        train, test = br.prepare(path, subject=subject, **keys)
        yield train, [test]


def measured(
    train: Any, tests: list[Any], n_draws: int, chosen: list[str]
) -> Iterator[dict[str, Any]]:
    paradigm = tests[0].paradigm
    names = [name for name in chosen if name in BUILT_IN] or VICTIMS.get(paradigm) or MODELS
    guarded = [br.fit(name, train, guard=True) for name in names]
    decoders = [*guarded, *(replace(decoder, guard=None) for decoder in guarded)]
    for test, seed, name in product(tests, range(n_draws), ["clean", *FAULTS]):
        try:
            trials = under(name, test, seed)
        except NotRun:
            continue
        for decoder in decoders:
            found = decoder.measures(trials)
            keys = {"decoder": decoder.name, "guard": bool(decoder.guard), "fault": name}
            yield keys | {"value": found.get("flash_auc", found["score"]), "n": len(test)}


def under(name: str, test: Any, seed: int) -> Any:
    if name == "clean":
        return test
    return FAULTS[name].apply(test, FAULTS[name].sizes[1], Lots.for_person(test, seed))


def main(folder: Path, chosen: list[str]) -> None:
    torch.set_num_threads(1)
    for dataset in [name for name in chosen if name not in BUILT_IN] or [*WITHIN, "eegmmidb"]:
        n_draws = DRAWS.get(dataset, 1)
        rows = pd.DataFrame(
            row for case in cases(folder, dataset) for row in measured(*case, n_draws, chosen)
        )
        sums = (
            rows.assign(value=rows.value * rows.n)
            .groupby(["decoder", "guard", "fault"], sort=False)
            .sum()
        )
        table = (sums.value / sums.n).unstack()[rows.fault.unique()].sort_index()
        print(dataset, table.round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
