for paradigm in registry.SPELLERS:

    rule:
        name:
            f"{paradigm}_tables"
        input:
            lambda w, paradigm=paradigm: outputs(w).gathered(paradigm),
        output:
            [TABLES / name for name in table_files(paradigm)],
        log:
            log_of(f"{paradigm}_tables"),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            paradigm=paradigm,
            parts=lambda w, paradigm=paradigm: outputs(w).parts(paradigm),
            sources=lambda w, paradigm=paradigm: {
                d.name: d.source for d in plan.datasets(w.study, paradigm)
            },
            defences=registry.DEFENCES,
            code=lambda w: fingerprint("speller_tables"),
        script:
            "../scripts/speller_tables.py"


rule trial_counts:
    input:
        audits=lambda w: outputs(w).audits(),
    output:
        COUNTS,
    log:
        log_of("trial_counts"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        datasets=lambda w: [d.columns | {"paradigm": d.paradigm} for d in plan.datasets(w.study)],
        code=lambda w: fingerprint("trial_counts"),
    script:
        "../scripts/trial_counts.py"


rule merge_tables:
    input:
        lambda w: outputs(w).unmerged,
    output:
        MERGED,
    log:
        log_of("merge_tables"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=lambda w: fingerprint("merge_tables"),
    script:
        "../scripts/merge_tables.py"


rule merge_faults:
    input:
        lambda w: outputs(w).unmerged_faults,
    output:
        MERGED_FAULTS,
    log:
        log_of("merge_faults"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=lambda w: fingerprint("merge_tables"),
    script:
        "../scripts/merge_tables.py"


rule imagery_tables:
    input:
        lambda w: outputs(w).gathered("imagery"),
    output:
        [TABLES / name for name in table_files("imagery")],
    log:
        log_of("imagery_tables"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        parts=lambda w: outputs(w).parts("imagery"),
        facts=lambda w: {d.name: folds.facts(d) for d in plan.datasets(w.study, "imagery")},
        code=lambda w: fingerprint("imagery_tables"),
    script:
        "../scripts/imagery_tables.py"
