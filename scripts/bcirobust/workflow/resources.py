"""What a job asks a cluster for. Each retry gets as much memory again, and twice the time.

tests/workflow/test_requests.py holds these against the peaks in benchmarks/peaks.json.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bcirobust.registry import CLASSICAL, ENSEMBLE
from bcirobust.settings import P300Settings
from bcirobust.workflow.imagery_jobs import ImageryJob
from bcirobust.workflow.jobs import DecoderJob, Job

START_MINUTES = 5
USUAL_STEPS = P300Settings().steps
OUTSIDE_MEMORY, OUTSIDE_TIME = 2, 8
"""Factors for a user's own code, of whose needs we know nothing."""

Request = Callable[[Any, Any, int], int]


@dataclass(frozen=True)
class Requests:
    """Makes Snakemake's resource functions for one kind of job."""

    job_of: Callable[[Any], Any]

    def memory(self, base_mb: float, per_input_mb: float) -> Request:
        def of(wildcards: Any, input: Any, attempt: int) -> int:
            job = self.job_of(wildcards)
            needed = base_mb + per_input_mb * _input_mb(job, input)
            return round(attempt * needed * (OUTSIDE_MEMORY if _is_outside(job) else 1))

        return of

    def minutes(
        self, base: float, per_input_mb: float = 0, passes: Callable[[Any], float] = lambda _: 1
    ) -> Request:
        """`passes` says how often the settings make the job do that work."""

        def of(wildcards: Any, input: Any, attempt: int) -> int:
            job = self.job_of(wildcards)
            work = passes(job) * (base + per_input_mb * _input_mb(job, input))
            slowness = OUTSIDE_TIME if _is_outside(job) else 1
            return round(2 ** (attempt - 1) * (START_MINUTES + slowness * work))

        return of

    def gpus(self, wildcards: Any) -> int:
        """A submit node cannot tell what `auto` will find, so a profile has to ask for it."""
        return int(self.job_of(wildcards).device == "cuda")


def _is_outside(job: Job) -> bool:
    has_decoder = not job.keys.keys().isdisjoint({"victim", "model"})
    return has_decoder and isinstance(job, DecoderJob) and not job.design.built_in


def _input_mb(job: Job, input: Any) -> float:
    """A downloaded recording counts with its own size, and not its receipt's. A job that predicts
    for many subjects holds one at a time."""
    megabytes = sum(map(os.path.getsize, input)) / 2**20  # `size_mb` starts an event loop each time
    if "decoders" in input.keys():  # noqa: SIM118
        return megabytes / len(job.dataset.subjects)
    is_receipt = job.dataset.is_downloaded and "recordings" in input.keys()  # noqa: SIM118
    files = [Path(file.path) for file in job.subject.files] if is_receipt else []
    return megabytes + sum(path.stat().st_size for path in files if path.exists()) / 1e6


def craftings(job: Job) -> float:
    return max(1, job.settings.steps / USUAL_STEPS)


def curve_points(job: Job) -> float:
    """And ten more for the detector, which refits the victim."""
    return 10 + len(job.settings.budgets_db) * len(job.settings.attacks) * craftings(job)


def delay_points(job: Job) -> float:
    return len(job.settings.delays_ms) * len(job.settings.attacks)


def weight(job: ImageryJob) -> float:
    """Dense Deep4Net takes some twenty times as long as a light network."""
    if job.design.built_in == ENSEMBLE:
        return len(job.recipe.members) * (20 if job.recipe.dense else 4)
    if job.design.built_in in ("eegnet", "shallow", *CLASSICAL):
        return 1
    return 20 if job.recipe.dense else 4


def epochs(job: ImageryJob) -> float:
    return weight(job) * (job.recipe.epochs_across if job.is_across else job.recipe.epochs_within)


def calibrations(job: ImageryJob) -> float:
    return weight(job) * (len(job.settings.calibration_trials) + 1)


def stresses(job: ImageryJob) -> float:
    return len(job.stressed)


def deprivations(job: ImageryJob) -> float:
    return sum(len(decoders) for _, decoders in job.deprived)


def imagery_budgets(job: ImageryJob) -> float:
    return weight(job) * len(job.settings.budgets_db) * max(1, job.settings.steps / 40)


def predictions(job: ImageryJob) -> float:
    return weight(job) * len(job.predicted)
