from _job import job, settings

import pandas as pd

from bcirobust.evaluation.scoring import clean, perturbed, score_tables
from bcirobust.perturbations.templates import load_by_attack
from bcirobust.speller.decoder import SpellerDecoder

decoder, attacks = SpellerDecoder.load(job.input.decoder), load_by_attack(job.input.templates)
crafting, test = map(decoder.facing_file, (job.input.train, job.input.test))
scored = [*clean(test), *perturbed(test, crafting, attacks, settings())]
scores, trials = score_tables(scored, test)
scores.to_parquet(job.output.scores)
trials.to_parquet(job.output.trials)
pd.DataFrame([decoder.front_end.description()]).to_parquet(job.output.front_ends)
