from _job import device, job

import json
from pathlib import Path

from bcirobust.imagery.controls import Controls
from bcirobust.imagery.trials import RecordedImagery
from bcirobust.runtime import select_device
from bcirobust.settings import Recipe
from bcirobust.storage import load_record

people = [load_record(path, RecordedImagery) for path in job.input.trials]
shared = json.loads(Path(job.input.audit).read_text())["channels"]
recipe = Recipe(**job.params.recipe)
controls = Controls(people, shared, recipe, job.params.seed, select_device(device()))
controls.predictions(job.params.protocols).to_parquet(job.output.predictions)
