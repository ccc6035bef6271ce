from _job import job

from bcirobust.evaluation.scoring import against_delay
from bcirobust.perturbations.templates import load_by_attack
from bcirobust.speller.loading import Setup

test = Setup(**job.params.setup).load(job.input.victim, job.input.test)
against_delay(test, load_by_attack(job.input.templates), job.params.delays_ms).to_parquet(
    job.output.delays
)
