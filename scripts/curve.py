from _job import job

from bcirobust.speller.curves import curves
from bcirobust.speller.loading import Setup, bound

setup = Setup(**job.params.setup)
crafting, test = (setup.load(job.input.victim, path) for path in (job.input.train, job.input.test))
attacks = {name: bound(call) for name, call in job.params.attacks.items()}
detector = bound(job.params.detector)(crafting)
curves(crafting, test, attacks, detector, budgets_db=job.params.budgets_db).to_parquet(
    job.output.curves
)
