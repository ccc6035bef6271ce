from _job import job, study

import logging
from pathlib import Path

from bcirobust.reporting.report.page import render
from bcirobust.workflow import failures, ledger

entries = {file: entry for file, entry in ledger.read(study).items() if file != job.output.page}
versions = ledger.versions(entries, job.input.tables) | {
    "snakemake": [job.params.snakemake_version]
}
page = render(
    job.wildcards.study,
    job.params.datasets,
    job.params.tables,
    job.params.figures,
    versions,
    failures.behind(entries, job.input),
)
Path(job.output.page).write_text(page, encoding="utf-8")
for path in ledger.set_aside(study, entries, job.input):
    logging.warning(f"No longer part of the study, so moved to {ledger.OUTDATED}/: {path}")
