from _job import job

from pathlib import Path
from pkgutil import resolve_name

from bcirobust.reporting.figures.theme import Inputs, not_drawn, save

tables = {Path(path).stem: path for path in job.input.tables}
inputs = Inputs(tables, job.input.examples, job.params.dataset)
figure = resolve_name(job.params.drawing)(inputs) if inputs.are_there else not_drawn()
save(figure, job.params.title, job.params.simulated, job.output)
