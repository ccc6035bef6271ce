from _job import job

from pathlib import Path

from bcirobust.sources.download import fetch

checksum = fetch(**job.params.file)
Path(job.output.receipt).write_text(f"{checksum}  {job.params.file['path']}\n")
