from _job import job

from bcirobust.reporting.tables.counts import trial_counts
from bcirobust.reporting.tables.files import write_all

write_all({"trial_counts": trial_counts(job.params.datasets, job.input.audits)}, job.output)
