from _job import job

import json
from pathlib import Path

from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.trials import ImageryTrials, NormalisedTrials
from bcirobust.storage import load_record, save_record

shared = json.loads(Path(job.input.audit).read_text())["channels"]
front_end = FrontEnd(shared, **job.params.front_end)
people = [front_end(load_record(path, ImageryTrials)) for path in job.input.trials]
save_record(job.output.trials, NormalisedTrials.join(people))
