from _job import job

from bcirobust.reporting.tables import faults, imagery
from bcirobust.reporting.tables.files import of_sound_decoders, write_all

parts = of_sound_decoders(job.params.parts, "model")
write_all(imagery.build(parts, job.params.facts) | faults.build(parts), job.output)
