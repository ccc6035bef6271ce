"""Every built-in decoder under everyday faults, with and without the guard, on real recordings:
python benchmarks/faults.py RECORDINGS [DATASET ...]. It prints the means at severity 2."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import torch

import bcirobust as br
from bcirobust.perturbations.faults import FAULTS, Lots, NotRun
from bcirobust.recordings.discovery import by_pattern
from bcirobust.registry import CLASSICAL, NETWORKS, VICTIMS

Case = tuple[Any, list[Any]]
"""Training trials, and the test trials of each subject who is scored."""


def cases(folder: Path, dataset: str) -> Iterator[Case]:
    """`within`, but for `eegmmidb`: with its 45 trials a person, eight train and eight are new."""
    if dataset == "eegmmidb":
        path, hands = folder / "eegmmidb/S{subject}R{run}.edf", {"T1": "left", "T2": "right"}
        people = [
            br.prepare(path, paradigm="imagery", subject=s, events=hands)
            for s in by_pattern(str(path))
        ]
        parts = [part for person in people for part in person]
        yield parts[:16], parts[16:]
        return
    graz = "graz_2b/sub-{subject}_ses-{session}-epo.fif"
    described: dict[str, tuple[str, tuple[int, ...], dict[str, Any]]] = {
        "bci2_iib": ("bci2_iib", (1,), {"source": "bci2_iib"}),
        "bnci2015_003": ("bnci2015_003", (6, 7, 8), {"source": "bnci2015_003"}),
        "jfpm": (
            "jfpm/s{subject}-epo.fif",
            (1, 3, 4, 6, 8, 9),
            {"paradigm": "ssvep", "calibration_blocks": 2},
        ),
        "graz_2b": (graz, (1, 3, 4, 6, 7, 9), {"paradigm": "imagery", "test_sessions": [4, 5]}),
    }
    name, subjects, keys = described[dataset]
    for subject in subjects:
        train, test = br.prepare(folder / name, subject=subject, **keys)
        yield train, [test]


def measured(train: Any, tests: list[Any]) -> Iterator[dict[str, Any]]:
    paradigm = tests[0].paradigm
    names = VICTIMS.get(paradigm) or NETWORKS | CLASSICAL
    guarded = [br.fit(name, train, guard=True) for name in names]
    decoders = [*guarded, *(replace(decoder, guard=None) for decoder in guarded)]
    for test in tests:
        for fault in ("clean", *FAULTS):
            try:
                trials = (
                    test
                    if fault == "clean"
                    else FAULTS[fault].apply(test, FAULTS[fault].sizes[1], Lots.for_person(test, 0))
                )
            except NotRun:
                continue
            for decoder in decoders:
                found = decoder.measures(trials)
                keys = {"decoder": decoder.name, "guard": bool(decoder.guard), "fault": fault}
                yield keys | {"value": found.get("flash_auc", found["score"]), "n": len(test)}


def main(folder: Path, datasets: list[str]) -> None:
    torch.set_num_threads(1)
    for dataset in datasets or ["bci2_iib", "bnci2015_003", "jfpm", "graz_2b", "eegmmidb"]:
        rows = pd.DataFrame(row for case in cases(folder, dataset) for row in measured(*case))
        sums = (
            rows.assign(value=rows.value * rows.n)
            .groupby(["decoder", "guard", "fault"], sort=False)
            .sum()
        )
        table = (sums.value / sums.n).unstack()[rows.fault.unique()].sort_index()
        print(dataset, table.round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
