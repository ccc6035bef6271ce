"""Each feature at a usual size and at ten times that: python benchmarks/features.py [WORD ...].

It gives processor time and peak memory on one thread, for the call from Python and for the
workflow's job. The EEG is simulated.
Arguments narrow it to the features whose names hold one of them.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
HERE = Path(__file__).absolute().parent
sys.path.append(str(HERE.parent / "tests"))  # for the writers of files

import pandas as pd  # noqa: E402

import bcirobust as br  # noqa: E402
import planted  # noqa: E402
from bcirobust.workflow import ledger  # noqa: E402
from studies import snakemake  # noqa: E402
from timing import Measured, measure  # noqa: E402

USUAL_TRIALS = {"p300": 30, "ssvep": 72, "imagery": 144}
BUDGETS = {"budgets_db": [16, 24, 32]}
MARGIN = BUDGETS | {"attacks": ["margin"]}
ON_SAMPLES, ON_POWER = "quick_decoders:on_samples", "quick_decoders:on_power"


@dataclass(frozen=True)
class Feature:
    data: str
    """A paradigm to simulate, or the suffix of a file of imagery."""
    call: str
    output: str
    """Of its job, in the dataset's folder."""
    decoder: str = "eegnet"
    settings: dict[str, Any] = field(default_factory=dict)


_CURVES, _FOLD = "1/d/curves.parquet", "1/d/tuned/within/seed-0"
FEATURES = {
    "black box, P300": Feature("p300", "attack", _CURVES, ON_SAMPLES, MARGIN),
    "black box, SSVEP": Feature("ssvep", "attack", _CURVES, ON_SAMPLES, MARGIN),
    "black box, imagery": Feature(
        "imagery", "attack", f"{_FOLD}/curve_trials.parquet", ON_POWER, BUDGETS
    ),
    "proof": Feature("p300", "attack", _CURVES, "lda", MARGIN),
    "faults, P300": Feature("p300", "stress", "1/d/faults.parquet", "xdawn_riemann"),
    "faults, SSVEP": Feature("ssvep", "stress", "1/d/faults.parquet", "cca"),
    "faults, imagery": Feature("imagery", "stress", "1/imagery/d/faults.parquet"),
    "shortcuts": Feature("imagery", "shortcuts", "controls.parquet"),
    "predict": Feature("fif", "predict", "predictions/d/tuned/within.parquet"),
    "XDF": Feature("xdf", "prepare", "1/imagery/trials.npz"),
    "CSV": Feature("csv", "prepare", "1/imagery/trials.npz"),
}


def entry_for(data: str, scale: int, folder: Path) -> dict[str, Any]:
    if data in USUAL_TRIALS:
        n_trials = scale * USUAL_TRIALS[data]
        return {"source": "simulated", "paradigm": data, "subjects": [1], "n_trials": n_trials}
    channels = tuple(f"E{number}" for number in range(22))
    recording = planted.cued(scale * USUAL_TRIALS["imagery"], channels=channels)
    writers = {
        "fif": lambda path: recording.raw().save(path),
        "xdf": lambda path: planted.write_xdf(path, recording),
        "csv": lambda path: recording.frame().to_csv(path, index=False),
    }
    writers[data](path := folder / f"run_raw.{data}")
    own = {"source": "recordings", "paradigm": "imagery", "events": planted.HANDS}
    return own | {"path": str(path)}


def call_of(feature: Feature, entry: dict[str, Any]) -> Callable[[], Any]:
    """Ready to be timed: all that must come before it is done."""
    if feature.call == "prepare":
        return partial(br.prepare, **entry)
    train, test = br.prepare(**entry)
    if feature.call == "shortcuts":
        return partial(br.shortcuts, [train, test])
    decoder = br.fit(feature.decoder, train)
    if feature.call == "predict":
        return partial(decoder.predict, entry["path"])
    if feature.call == "stress":
        return partial(br.stress, decoder, test)
    return partial(br.attack, decoder, train, test, **feature.settings)


def from_python(feature: Feature, entry: dict[str, Any]) -> Measured:
    call = call_of(feature, entry)
    return measure(lambda: len(call()))


def as_a_job(feature: Feature, entry: dict[str, Any], folder: Path) -> ledger.Entry:
    is_imagery = entry["paradigm"] == "imagery"
    chosen = {"models": ["d"], "protocols": ["within"]} if is_imagery else {"victims": ["d"]}
    study = {"datasets": {"x": entry}, entry["paradigm"]: chosen | feature.settings}
    config = {"decoders": {"d": {"build": feature.decoder}}, "studies": {"s": study}}
    target = f"results/s/work/x/{feature.output}"
    snakemake(folder, config, target, PYTHONPATH=str(HERE))
    return ledger.read(folder / "results/s")[target]


def elsewhere(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a process of its own, since a child's peak memory starts at ours."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def timed(name: str, scale: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        feature, folder = FEATURES[name], Path(scratch)
        entry = elsewhere(entry_for, feature.data, scale, folder)
        call, job = elsewhere(from_python, feature, entry), as_a_job(feature, entry, folder)
    row = {"feature": name, "scale": scale}
    row |= {"call_seconds": call.processor_seconds, "call_mb": call.peak_mb}
    row |= {"job_seconds": job["seconds"], "job_mb": job["peak_mb"]}
    print(row, file=sys.stderr)
    return row


def main(words: list[str]) -> None:
    names = [name for name in FEATURES if not words or any(word in name for word in words)]
    rows = [timed(name, scale) for name in names for scale in (1, 10)]
    print(pd.DataFrame(rows).round(1).to_string(index=False))


if __name__ == "__main__":
    main(sys.argv[1:])
