from _job import job

from pathlib import Path

from bcirobust.report.page import render

page = render(
    job.wildcards.study,
    job.params.datasets,
    job.params.tables,
    job.params.figures,
    job.params.snakemake_version,
)
Path(job.output.page).write_text(page, encoding="utf-8")
