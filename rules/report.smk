report: "captions/workflow.rst"


rule figure:
    input:
        tables=figure_tables,
        examples=figure_examples,
    output:
        png=report(
            FIGURES / "{figure}.png",
            caption="captions/figure.rst",
            category="{study}",
            subcategory=lambda w: figure_of(w).paradigm,
            labels=lambda w: {"figure": figure_of(w).title},
        ),
        pdf=FIGURES / "{figure}.pdf",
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
        audits=lambda w: audits(w.study),
        counts=COUNTS,
        merged=lambda w: expand(MERGED, **w) if spellers_in(w.study) else [],
    output:
        page=report(
            REPORT,
            caption="captions/report.rst",
            category="{study}",
            subcategory="findings and tables",
            labels={"page": "report"},
        ),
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
