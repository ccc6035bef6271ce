from _job import job

from bcirobust.reporting.tables import faults, spellers
from bcirobust.reporting.tables.files import of_sound_decoders, write_all

parts = of_sound_decoders(job.params.parts, "victim")
tables = spellers.build(job.params.paradigm, parts, job.params.sources, job.params.defences)
write_all(tables | faults.build(parts), job.output)
