"""What a run prints by default: its progress and the time left, in place of Snakemake's account of
every job. That is still in Snakemake's log, and `--verbose` prints it."""

import logging
import sys
import time
from collections.abc import Mapping

PAUSE_SECONDS = 10
TELLING_SHARE = 0.95
"""While more of the work is left, the time so far is mostly that of starting up."""
_USUAL = 2
_EFFORT = {"curve": 10, "calibrate": 25, "controls": 30, "curve_imagery": 8, "train": 5}
_EFFORT |= {"stress_imagery": 6, "transfer": 6, "craft": 3, "explain": 3, "figure": 1}
"""A rough guess of each rule's time, relative to the others."""
_ROUTINE = {"job_info", "group_info", "job_started", "job_finished", "progress"}
_CHATTER = ("Select jobs", "Waiting for more resources", "Activating conda environment")


class Progress(logging.Filter):
    """A filter for the console's handler. Warnings and errors pass."""

    def __init__(self, rules: Mapping[int, str]) -> None:
        """`rules` are those of the jobs to be run, by their ids."""
        super().__init__()
        self.left = {job: _EFFORT.get(rule, _USUAL) for job, rule in rules.items()}
        self.n_jobs, self.effort = len(self.left), sum(self.left.values())
        self.start = self.last_said = time.monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event == "job_finished":
            self.left.pop(vars(record)["job_id"], None)
            if self.left and time.monotonic() - self.last_said >= PAUSE_SECONDS:
                self.last_said = time.monotonic()
                print(self.line(self.last_said - self.start), file=sys.stderr)
        return event not in _ROUTINE and not str(record.msg).startswith(_CHATTER)

    def line(self, seconds: float) -> str:
        remaining, done = sum(self.left.values()), self.n_jobs - len(self.left)
        if remaining > TELLING_SHARE * self.effort:
            return f"{done} of {self.n_jobs} jobs done"
        minutes = seconds * remaining / max(1, self.effort - remaining) / 60
        wait = f"about {minutes:.0f} min" if minutes >= 1 else "under a minute"
        return f"{done} of {self.n_jobs} jobs done, {wait} left"
