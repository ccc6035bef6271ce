from _job import job

from bcirobust.perturbations.templates import Templates
from bcirobust.speller.loading import Setup, bound
from bcirobust.storage import save_arrays

test = Setup(**job.params.setup).load(job.input.victim, job.input.test)
arrays = bound(job.params.examples)(test, Templates.load(job.input.templates).facing(test))
save_arrays(job.output.examples, **arrays, **job.wildcards)
