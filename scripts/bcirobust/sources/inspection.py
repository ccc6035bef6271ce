"""What a recording holds, and a config entry to start from."""

from collections import Counter
from typing import Any

import numpy as np
import yaml

from bcirobust.channels import is_eeg, standard_name
from bcirobust.config.dataset import natural_order
from bcirobust.sources.bci2000 import Header
from bcirobust.sources.recordings import read_file
from bcirobust.sources.run import Run

FLASH_SECONDS = 0.6
"""Events that follow each other faster than this are taken for flashes."""


def describe(path: str) -> str:
    run = read_file(path)
    channels = [standard_name(name) for name in run.channels if is_eeg(name)]
    counts = Counter(run.events.tolist())
    events = sorted(counts, key=natural_order)
    length = (
        f"{run.signals.shape[1] / run.rate:.1f} s"
        if run.spans is None
        else f"{len(run.spans)} epochs"
    )
    study = {"studies": {"mine": {"datasets": {"own": _entry(run, events)}}}}
    return "\n".join(
        [
            f"# Rate: {run.rate:g} Hz, {length}",
            f"# EEG channels ({len(channels)}): {' '.join(channels)}",
            f"# Events: {', '.join(f'{event!r} × {counts[event]}' for event in events) or 'none'}",
            "#",
            "# The entry below is a guess. Check the paradigm, keep only the events that "
            "are trials, and",
            "# put {subject}, {session} or {run} into the path where there are several files.",
            yaml.safe_dump(
                study, sort_keys=False, default_flow_style=None, allow_unicode=True
            ).rstrip(),
        ]
    )


def _entry(run: Run, events: list[str]) -> dict[str, Any]:
    entry: dict[str, Any] = {"source": "recordings", "path": run.file}
    numbers = [float(event) for event in events if event.replace(".", "", 1).isdecimal()]
    if (
        len(run.onsets) > 1
        and run.spans is None
        and np.median(np.diff(run.onsets)) < FLASH_SECONDS * run.rate
    ):
        matrix = Header.read(run.file).matrix() if run.file.lower().endswith(".dat") else None
        entry |= {"paradigm": "p300", "code_order": "rows_first"}
        entry["matrix"] = matrix or ["ABCDEF", "GHIJKL", "MNOPQR", "STUVWX", "YZ1234", "56789_"]
        if len(numbers) < len(events):
            entry["events"] = {event: code for code, event in enumerate(events, start=1)}
        return entry if run.is_target is not None else entry | {"text": "WHAT THE USER SPELLED"}
    if numbers and len(numbers) == len(events) and 4 < min(numbers) <= max(numbers) < run.rate / 2:
        return entry | {"paradigm": "ssvep", "events": dict(zip(events, numbers, strict=True))}
    return entry | {"paradigm": "imagery", "events": {event: event for event in events}}
