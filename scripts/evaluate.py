from _job import job

import pandas as pd

from bcirobust.evaluation.scoring import evaluate
from bcirobust.perturbations.templates import load_by_attack
from bcirobust.speller.loading import Setup

setup = Setup(**job.params.setup)
crafting, test = (setup.load(job.input.victim, path) for path in (job.input.train, job.input.test))
scored = list(evaluate(test, crafting, load_by_attack(job.input.templates), **job.params.settings))
scores = pd.concat([one.by_character() for one in scored])
scores.assign(strength=test.victim.strength).to_parquet(job.output.scores)
pd.concat([one.by_trial() for one in scored]).to_parquet(job.output.trials)
