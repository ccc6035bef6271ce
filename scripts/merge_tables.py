from _job import job

from pathlib import Path

from bcirobust.reporting.tables.files import gather, write_all

names = {Path(path).stem for path in job.input}
tables = {
    name: gather((path, {}) for path in job.input if Path(path).stem == name) for name in names
}
write_all(tables, job.output)
