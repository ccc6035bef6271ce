from _job import job

from bcirobust.reporting.tables.files import of_sound_decoders, write_all
from bcirobust.reporting.tables.spellers import build

write_all(
    build(
        job.params.paradigm,
        of_sound_decoders(job.params.parts, "victim"),
        job.params.sources,
        job.params.defences,
    ),
    job.output,
)
