from _job import job

from bcirobust.evaluation.scoring import against_delay
from bcirobust.perturbations.templates import load_by_attack
from bcirobust.speller.decoder import SpellerDecoder

test = SpellerDecoder.load(job.input.decoder).facing_file(job.input.test)
delays = against_delay(test, load_by_attack(job.input.templates), job.params.delays_ms)
delays.to_parquet(job.output.delays)
