from _job import job

from bcirobust.reporting.tables.files import of_sound_decoders, write_all
from bcirobust.reporting.tables.imagery import build

write_all(build(of_sound_decoders(job.params.parts, "model"), job.params.facts), job.output)
