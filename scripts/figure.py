from _job import job

from pathlib import Path
from pkgutil import resolve_name

from bcirobust.reporting.figures.theme import Inputs, save

tables = {Path(path).stem: path for path in job.input.tables}
figure = resolve_name(job.params.drawing)(Inputs(tables, job.input.examples, job.params.dataset))
save(figure, job.params.title, job.params.simulated, job.output)
