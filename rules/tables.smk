for paradigm in registry.SPELLERS:

    rule:
        name:
            f"{paradigm}_tables"
        input:
            lambda w, paradigm=paradigm: files_of(speller_parts(w.study, paradigm)),
            lambda w, paradigm=paradigm: audits(w.study, paradigm),
        output:
            [TABLES / name for name in table_files(paradigm)],
        log:
            log_of(f"{paradigm}_tables"),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            paradigm=paradigm,
            parts=lambda w, paradigm=paradigm: speller_parts(w.study, paradigm),
            sources=lambda w, paradigm=paradigm: {
                d.name: d.source for d in plan.datasets(w.study, paradigm)
            },
            defences=registry.DEFENCES,
            code=code("speller_tables"),
        script:
            "../scripts/speller_tables.py"


rule trial_counts:
    input:
        audits=lambda w: audits(w.study),
    output:
        COUNTS,
    log:
        log_of("trial_counts"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        datasets=lambda w: [described(d) | {"paradigm": d.paradigm} for d in plan.datasets(w.study)],
        code=code("trial_counts"),
    script:
        "../scripts/trial_counts.py"


rule merge_tables:
    input:
        lambda w: expand(
            TABLES / "{paradigm}/{name}.parquet",
            **w,
            paradigm=spellers_in(w.study),
            name=SPELLER_TABLES,
        ),
    output:
        MERGED,
    log:
        log_of("merge_tables"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=code("merge_tables"),
    script:
        "../scripts/merge_tables.py"


rule imagery_tables:
    input:
        lambda w: files_of(imagery_parts(w.study)),
        lambda w: audits(w.study, "imagery"),
    output:
        [TABLES / name for name in table_files("imagery")],
    log:
        log_of("imagery_tables"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        parts=lambda w: imagery_parts(w.study),
        facts=lambda w: {d.name: folds.facts(d) for d in plan.datasets(w.study, "imagery")},
        code=code("imagery_tables"),
    script:
        "../scripts/imagery_tables.py"
