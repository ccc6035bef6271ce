from _job import device, job

from bcirobust.evaluation.transfer import transfer
from bcirobust.perturbations.templates import Templates
from bcirobust.speller.loading import Setup

setup = Setup(**job.params.setup, device=device())
crafting, test = (setup.load(job.input.victim, path) for path in (job.input.train, job.input.test))
others = [
    setup.load(*paths)
    for paths in zip(job.input.other_victims, job.input.other_trains, strict=True)
]
templates = dict(zip(job.params.origins, map(Templates.load, job.input.templates), strict=True))
transfer(crafting, test, templates, others, **job.params.settings).to_parquet(job.output.transfer)
