from _job import job

from bcirobust.speller.loading import Setup
from bcirobust.workflow.watching import files_loaded, write_record

setup = Setup(**job.params.setup)
package = setup.victim.replace(":", ".").partition(".")[0]
with files_loaded(package, but=job.input) as loaded:
    victim = setup.fit(job.input.train, job.params.settings)
# Snakemake goes by checksums, and a changed helper may leave the fitted values as they were.
victim.save(job.output.victim, generation=job.params.generation)
write_record(job.params.record, job.params.generation, [] if package == "bcirobust" else loaded)
