from _job import job

from bcirobust.recordings.public.download import fetch
from bcirobust.workflow.watching import write_record

checksum = fetch(**job.params.file)
write_record(job.output.receipt, job.params.generation, [job.params.file["path"]], sha256=checksum)
