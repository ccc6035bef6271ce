from _job import job

from bcirobust.speller.evaluation import against_delay
from bcirobust.speller.loading import Setup
from bcirobust.speller.templates import load_by_attack

test = Setup(**job.params.setup).load(job.input.victim, job.input.test)
against_delay(test, load_by_attack(job.input.templates), job.params.delays_ms).to_parquet(
    job.output.delays
)
