"""`margin` without gradients, beside `margin` with them: python benchmarks/black_box.py RECORDINGS.

A built-in decoder is wrapped as an estimator that only answers queries. The attack starts from
templates for the built-in decoders, one of which is then the very decoder. So it is run a second
time with no such start, which is what a decoder unlike any of ours would meet.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch

import bcirobust as br
from bcirobust.arrays import FloatArray
from bcirobust.registry import STARTERS


class BlackBox:
    """A fitted built-in speller decoder, for windows in the recording's own unit."""

    def __init__(self, decoder: Any) -> None:
        front_end, self.victim = decoder.front_end, decoder.victim
        self.mean = torch.tensor(getattr(front_end, "mean", [0.0]))[:, None]
        self.scale = torch.tensor(front_end.scale)[:, None]

    @torch.no_grad()
    def decision_function(self, windows: FloatArray) -> FloatArray:
        return self.victim((torch.as_tensor(windows).float() - self.mean) / self.scale).numpy()


def wrapped(decoder: Any, train: Any) -> Any:
    unit = train.unit if train.unit in ("V", "µV") else "uV"
    channels = list(decoder.front_end.channels)
    return br.fit(BlackBox(decoder), train, trained=True, channels=channels, unit=unit)


def compared(name: str, train: Any, test: Any) -> Iterator[dict[str, Any]]:
    decoder = br.fit(name, train)
    ways: dict[str, tuple[Any, Any]] = {
        "gradients": (decoder, STARTERS),
        "queries": (wrapped(decoder, train), STARTERS),
        "queries, no start": (wrapped(decoder, train), {train.paradigm: ()}),
    }
    for way, (victim, starters) in ways.items():
        start = time.process_time()
        with patch.dict(STARTERS, dict(starters)):
            row = br.robustness(victim, train, test, attacks=["margin"]).iloc[-1]
        figures = dict(row[["spr_at_50_db", "spr_at_90_db", "n_queries", "optimiser_ok"]])
        found = {"decoder": name, "subject": test.subject, "way": way} | figures
        print(found := found | {"seconds": np.round(time.process_time() - start)}, file=sys.stderr)
        yield found


def main(recordings: Path) -> None:
    torch.set_num_threads(1)
    rows = list(compared("xdawn_riemann", *br.prepare(recordings / "bci2_iib", source="bci2_iib")))
    for subject in (3, 4, 6):
        path = recordings / "jfpm/s{subject}-epo.fif"
        rows += compared("cca", *br.prepare(path, paradigm="ssvep", subject=subject))
    print(pd.DataFrame(rows).round(1).to_string(index=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
