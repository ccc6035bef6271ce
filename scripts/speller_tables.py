from _job import job

from bcirobust.reporting.tables.files import write_all
from bcirobust.reporting.tables.spellers import build

write_all(
    build(job.params.paradigm, job.params.parts, job.params.sources, job.params.defences),
    job.output,
)
