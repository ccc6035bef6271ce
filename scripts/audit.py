from _job import job

import json
import logging
import sys
from pathlib import Path

from bcirobust.recordings.audit import audit
from bcirobust.recordings.signatures import Signatures
from bcirobust.reporting.report.caveats import left_out
from bcirobust.storage import load_record

found = audit(
    job.wildcards.dataset,
    [json.loads(Path(path).read_text()) for path in job.input.receipts],
    [load_record(path, Signatures) for path in job.input.signatures],
    job.params.named,
    job.params.trains_across,
    job.params.mirrors,
)
for note in found["notes"]:
    logging.warning(note)
for sentence in left_out(found):
    print(f"{job.wildcards.dataset}: {sentence}", file=sys.stderr)
Path(job.output.audit).write_text(json.dumps(found, indent=1))
