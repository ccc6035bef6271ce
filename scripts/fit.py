from _job import job

from bcirobust.speller.loading import Setup
from bcirobust.watching import files_loaded, write_record

setup = Setup(**job.params.setup)
package = setup.victim.replace(":", ".").partition(".")[0]
with files_loaded(package, but=job.input) as loaded:
    victim = setup.fit(job.input.train, job.params.settings)
victim.save(job.output.victim)
write_record(job.params.record, job.params.generation, [] if package == "bcirobust" else loaded)
