report: "captions/workflow.rst"


rule figure:
    input:
        unpack(lambda w: outputs(w).figure_inputs(w.figure)),
    output:
        png=report(
            FIGURES / "{figure}.png",
            caption="captions/figure.rst",
            category="{study}",
            subcategory=lambda w: outputs(w).figure(w.figure).paradigm,
            labels=lambda w: {"figure": outputs(w).figure(w.figure).title},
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
        drawing=lambda w: outputs(w).figure(w.figure).kind.target,
        dataset=lambda w: getattr(outputs(w).figure(w.figure).dataset, "name", None),
        title=lambda w: outputs(w).figure(w.figure).title,
        caption=lambda w: outputs(w).figure(w.figure).caption,
        simulated=lambda w: outputs(w).figure(w.figure).simulated,
        code=lambda w: fingerprint("figure", outputs(w).figure(w.figure).kind.target),
    script:
        "../scripts/figure.py"


rule scorecard:
    input:
        lambda w: outputs(w).report_inputs["tables"],
    output:
        SCORECARD,
    log:
        log_of("scorecard"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        tables=lambda w: outputs(w).report_tables,
        code=lambda w: fingerprint("scorecard"),
    script:
        "../scripts/scorecard.py"


rule report:
    input:
        unpack(lambda w: outputs(w).report_inputs),
    output:
        page=report(
            REPORT,
            caption="captions/report.rst",
            category="{study}",
            subcategory="findings and tables",
            labels={"page": "report"},
        ),
        summary=SUMMARY,
    log:
        log_of("report"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        datasets=lambda w: outputs(w).report_datasets,
        tables=lambda w: outputs(w).report_tables,
        figures=lambda w: outputs(w).report_figures,
        snakemake_version=snakemake_version,
        code=lambda w: fingerprint("report"),
    script:
        "../scripts/report.py"
