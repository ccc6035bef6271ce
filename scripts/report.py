from _job import job, study

import logging
from pathlib import Path

import pandas as pd

from bcirobust.reporting.report.page import Report
from bcirobust.reporting.report.provenance import stamp
from bcirobust.reporting.report.sections import section
from bcirobust.reporting.tables.files import read_all
from bcirobust.workflow import failures, ledger

entries = {file: entry for file, entry in ledger.read(study).items() if file not in job.output}
versions = ledger.versions(entries, job.input.tables) | {
    "snakemake": [job.params.snakemake_version]
}
tables, card = read_all(job.params.tables), pd.read_parquet(job.input.scorecard[0])
failed = failures.behind(entries, job.input)
sections = [section(own, tables[own["paradigm"]], card, failed) for own in job.params.datasets]
report = Report(job.wildcards.study, card, sections)
page = report.page(job.params.figures, tables.get("imagery", {}), stamp() | {"versions": versions})
Path(job.output.page).write_text(page, encoding="utf-8")
Path(job.output.summary).write_text(report.summary(), encoding="utf-8")
for path in ledger.set_aside(study, entries, job.input):
    logging.warning(f"No longer part of the study, so moved to {ledger.OUTDATED}/: {path}")
