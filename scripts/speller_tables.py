from _job import job

from bcirobust.tables.files import write_all
from bcirobust.tables.spellers import build

write_all(
    build(job.params.paradigm, job.params.parts, job.params.sources, job.params.defences),
    job.output,
)
