# The files that each target stands for.


def outputs(study, part=None):
    """The whole study's files, or one part's."""
    if part == "download":
        return [
            fill(RECEIPT, study=study, dataset=dataset.name, file=Path(file.path).name)
            for dataset in plan.datasets(study)
            if dataset.is_downloaded
            for subject in dataset.subjects.values()
            for file in subject.files
        ]
    if part and part not in plan.paradigms(study):
        sys.exit(f"Error: study {study} has no {part} dataset")
    spellers = spellers_in(study)
    patterns = [TABLES / name for name in table_files(part)] if part else [REPORT]
    # One speller's part leaves the merged tables alone, unless they would then be out of date.
    merges = spellers == [part] or Path(fill(MERGED[0], study=study)).exists()
    patterns += MERGED if (part in spellers and merges) or (spellers and not part) else []
    patterns += COUNTS if plan.paradigms(study) == [part] else []
    figures = expand(
        FIGURES / "{figure}.{kind}",
        study=study,
        figure=figures_in(study, part),
        kind=["png", "pdf"],
    )
    return expand(patterns, study=study) + figures


def say_where_the_reports_are():
    for study in workflow.dag_settings.targets or plan.run:
        if study in plan.studies:
            page = Path(fill(REPORT, study=study))
            print(f"The report is at {page.absolute()}", file=sys.stderr)
            if study == "demo":
                print(
                    "Its EEG is simulated. To repeat both papers: snakemake paper --cores 8",
                    file=sys.stderr,
                )
