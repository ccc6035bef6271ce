from _job import job

from bcirobust.reporting.tables.files import write_all
from bcirobust.reporting.tables.imagery import build

write_all(build(job.params.parts, job.params.facts), job.output)
