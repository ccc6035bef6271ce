from _job import device, job

from bcirobust.perturbations.templates import Templates
from bcirobust.speller.loading import Setup, bound
from bcirobust.storage import save_record

speller = Setup(**job.params.setup, device=device()).load(job.input.victim, job.input.train)
spr_db = bound(job.params.budget)(speller)
crafted = bound(job.params.attack)(speller, spr_db)
save_record(
    job.output.templates, Templates.of(crafted, speller.trials, spr_db, job.params.simulated)
)
