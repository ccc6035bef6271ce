from pathlib import Path

from _job import job
from bcirobust.sources.download import fetch

checksum = fetch(**job.params.file)
Path(job.output.receipt).write_text(f"{checksum}  {job.params.file['path']}\n")
