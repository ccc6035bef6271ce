from _job import job

import json
from pathlib import Path

from bcirobust.config.discovery import stamp
from bcirobust.recordings.public.download import fetch

path, checksum = job.params.file["path"], fetch(**job.params.file)
receipt = {
    "path": path,
    "sha256": checksum,
    "stamp": stamp(path),
    "generation": job.params.generation,
}
Path(job.output.receipt).write_text(json.dumps(receipt))
