from snakemake import __version__ as snakemake_version

from bcirobust.figures.catalogue import planned
from bcirobust.tables.catalogue import table_path

FIGURE = STUDY + "/figures/{figure}"
REPORT = STUDY + "/report.html"


@cache
def figures_in(study, paradigm=None):
    return {figure.name: figure for figure in planned(plan.datasets(study, paradigm))}


def figure_of(wildcards):
    """Only the figure's own paradigm is looked at, so the others' files need not be there."""
    dataset = plan.studies[wildcards.study].get(wildcards.figure.rpartition("/")[0])
    return figures_in(wildcards.study, dataset.paradigm if dataset else "imagery")[wildcards.figure]


def figure_tables(wildcards):
    figure = figure_of(wildcards)
    names = [table_path(figure.paradigm, name) for name in figure.kind.tables]
    return expand(TABLES + "{name}.parquet", study=wildcards.study, name=names)


def figure_examples(wildcards):
    """Of the first victim under the first attack."""
    figure = figure_of(wildcards)
    if figure.kind.examples == "none":
        return []
    dataset = figure.dataset
    return expand(
        VICTIM + "/examples/{attack}.npz",
        study=wildcards.study,
        dataset=dataset.name,
        subject=list(dataset.subjects) if figure.kind.examples == "all" else dataset.showcase,
        victim=dataset.settings["victims"][0],
        attack=dataset.settings["attacks"][0],
    )


def receipts_of(dataset):
    keys = {"study": dataset.study, "dataset": dataset.name, "subject": list(dataset.subjects)}
    if dataset.paradigm != "imagery":
        return expand(WORK + "/trials.json", **keys)
    return expand(TRIALS + ".json", **keys, preparation=folds.preparation(dataset, dataset.settings["recipes"][0]))


def report_datasets(wildcards):
    return [
        {key: getattr(dataset, key) for key in ("name", "paradigm", "simulated", "note")}
        | {"receipts": receipts_of(dataset), "config": {"dataset": dataset.options, "settings": dataset.settings}}
        for dataset in plan.datasets(wildcards.study)
    ]


def report_tables(wildcards):
    return {
        paradigm: {Path(name).stem: TABLES.format(**wildcards) + name for name in table_files(paradigm) if name.endswith(".parquet")}
        for paradigm in plan.paradigms(wildcards.study)
    }


def report_figures(wildcards):
    return [
        {key: getattr(figure, key) for key in ("name", "paradigm", "title", "caption")}
        | {"path": FIGURE.format(**wildcards, figure=name) + ".png"}
        for name, figure in figures_in(wildcards.study).items()
    ]


report: "captions/workflow.rst"


rule figure:
    input:
        tables=figure_tables,
        examples=figure_examples,
    output:
        png=report(
            FIGURE + ".png",
            caption="captions/figure.rst",
            category="{study}",
            subcategory=lambda w: figure_of(w).paradigm,
            labels=lambda w: {"figure": figure_of(w).title},
        ),
        pdf=FIGURE + ".pdf",
    log:
        log_of("figure", "figure"),
    wildcard_constraints:
        figure=r"[\w/-]+",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        drawing=lambda w: figure_of(w).kind.target,
        dataset=lambda w: getattr(figure_of(w).dataset, "name", None),
        title=lambda w: figure_of(w).title,
        caption=lambda w: figure_of(w).caption,
        simulated=lambda w: figure_of(w).simulated,
        code=lambda w: fingerprint("figure", figure_of(w).kind.target),
    script:
        "../scripts/figure.py"


rule report:
    input:
        tables=lambda w: [path for own in report_tables(w).values() for path in own.values()],
        figures=lambda w: [figure["path"] for figure in report_figures(w)],
        receipts=lambda w: [path for d in plan.datasets(w.study) for path in receipts_of(d)],
    output:
        page=report(REPORT, caption="captions/report.rst", category="{study}", subcategory="findings and tables", labels={"page": "report"}),
    log:
        log_of("report"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        datasets=report_datasets,
        tables=report_tables,
        figures=report_figures,
        snakemake_version=snakemake_version,
        code=code("report"),
    script:
        "../scripts/report.py"
