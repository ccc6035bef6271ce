from _job import device, job

from bcirobust.evaluation.curves import curves
from bcirobust.speller.loading import Setup, bound

setup = Setup(**job.params.setup, device=device())
crafting, test = (setup.load(job.input.victim, path) for path in (job.input.train, job.input.test))
attacks = {name: bound(call) for name, call in job.params.attacks.items()}
detector = bound(job.params.detector)(crafting)
table, trials = curves(crafting, test, attacks, detector, budgets_db=job.params.budgets_db)
table.to_parquet(job.output.curves)
trials.to_parquet(job.output.trials)
