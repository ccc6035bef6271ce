from _job import job

import json
from pathlib import Path

from bcirobust.decoders.design import Design
from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.trials import RecordedImagery
from bcirobust.settings import Recipe
from bcirobust.storage import load_record, save_record

design, recipe = Design.from_plain(job.params.design), Recipe.only(job.params.recipe)
shared = json.loads(Path(job.input.audit).read_text())["channels"]
rate = load_record(job.input.trials[0], RecordedImagery).rate
people = (load_record(path, RecordedImagery) for path in job.input.trials)
save_record(job.output.trials, FrontEnd.of(design, recipe, shared, rate).pooled(people))
