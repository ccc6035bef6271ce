from _job import job

from bcirobust.tables.files import write_all
from bcirobust.tables.imagery import build

write_all(build(job.params.parts, job.params.facts), job.output)
