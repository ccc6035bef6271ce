"""Timing one side of a comparison in a process of its own, so that its peak memory is its own."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bcirobust.runtime import keep_freed_memory


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    """On top of the libraries and the inputs."""
    result: Any
    processor_seconds: float


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def measure(work: Callable[[], Any], repeats: int = 1, warm_up: int = 0) -> Measured:
    """The median of `repeats` calls."""

    def child(pipe: Any) -> None:
        keep_freed_memory()  # it speeds up the peers too, so both sides get it
        inherited, spans = _peak_mb(), []
        for _ in range(warm_up + repeats):
            start = _clocks()
            result = work()
            spans.append(_clocks() - start)
        seconds, processor_seconds = np.median(spans[warm_up:], axis=0).tolist()
        pipe.send(Measured(seconds, _peak_mb() - inherited, result, processor_seconds))

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=child, args=(sender,))
    process.start()
    sender.close()
    measured = receiver.recv()
    process.join()
    return measured


def row(
    group: str,
    case: str,
    name: str,
    ours: Measured,
    peer: Measured,
    difference: float,
    share: float = 1,
) -> dict[str, Any]:
    """The peer did `share` of the work, and its time is scaled up to the whole."""
    return {
        "group": group,
        "case": case,
        "peer": name,
        "seconds": ours.seconds,
        "peer_seconds": peer.seconds / share,
        "speedup": peer.seconds / share / ours.seconds,
        "processor_seconds": ours.processor_seconds,
        "peer_processor_seconds": peer.processor_seconds / share,
        "peer_share": share,
        "peak_mb": ours.peak_mb,
        "peer_peak_mb": peer.peak_mb,
        "difference": difference,
    }


def agreement(ours: Any, theirs: Any, tolerance: float = 1e-4) -> float:
    """The largest difference in scores. Within it, only near ties can be decided otherwise."""
    difference = float(np.abs(np.asarray(ours) - np.asarray(theirs)).max())
    if not difference <= tolerance:
        raise SystemExit(f"our scores and the peer's differ by {difference:.2g}")
    return difference
