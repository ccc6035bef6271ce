from _job import job

from bcirobust.speller.loading import Setup, bound

victim = bound(job.params.fit)(Setup(**job.params.setup).trials(job.input.train))
victim.save(job.output.victim)
