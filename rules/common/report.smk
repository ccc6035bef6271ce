# Inputs and params of the figures and the report.

from snakemake import __version__ as snakemake_version
from bcirobust.reporting.figures.kinds import planned


@cache
def figures_in(study, paradigm=None):
    return {figure.name: figure for figure in planned(plan.datasets(study, paradigm))}


def figure_of(wildcards):
    """Only the figure's own paradigm is looked at, so the others' files need not be there."""
    dataset = plan.study(wildcards.study).get(wildcards.figure.rpartition("/")[0])
    return figures_in(wildcards.study, dataset.paradigm if dataset else "imagery")[wildcards.figure]


def figure_tables(wildcards):
    figure = figure_of(wildcards)
    names = [table_path(figure.paradigm, name) for name in figure.kind.tables]
    return expand(TABLES / "{name}.parquet", study=wildcards.study, name=names)


def figure_examples(wildcards):
    """Of the first victim under the first attack."""
    figure = figure_of(wildcards)
    if figure.kind.examples == "none":
        return []
    dataset = figure.dataset
    return expand(
        VICTIM / "examples/{attack}.npz",
        study=wildcards.study,
        dataset=dataset.name,
        subject=list(dataset.subjects) if figure.kind.examples == "all" else dataset.showcase,
        victim=dataset.settings["victims"][0],
        attack=dataset.settings["attacks"][0],
    )


def report_datasets(wildcards):
    return [
        {key: getattr(dataset, key) for key in ("name", "paradigm", "simulated", "note")}
        | {
            "audit": fill(AUDIT, study=dataset.study, dataset=dataset.name),
            "config": {"dataset": dataset.options, "settings": dataset.settings},
        }
        for dataset in plan.datasets(wildcards.study)
    ]


def report_tables(wildcards):
    return {
        paradigm: {
            Path(name).stem: fill(TABLES / name, wildcards)
            for name in table_files(paradigm)
            if name.endswith(".parquet")
        }
        for paradigm in plan.paradigms(wildcards.study)
    }


def report_figures(wildcards):
    return [
        {key: getattr(figure, key) for key in ("name", "paradigm", "title", "caption")}
        | {"path": fill(FIGURES / "{figure}.png", wildcards, figure=name)}
        for name, figure in figures_in(wildcards.study).items()
    ]
