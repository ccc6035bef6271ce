from _job import job

from bcirobust.reporting.tables.files import read_all, write_all
from bcirobust.reporting.tables.scorecard import scorecard

write_all({"scorecard": scorecard(read_all(job.params.tables))}, job.output)
