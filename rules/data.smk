# Recordings lie in the cache, which is no rule's output, so that -F never deletes them.


rule download:
    output:
        receipt=RECEIPT,
    log:
        log_of("download", "dataset", "file"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        file=download_of,
        generation=lambda w: watching.generation(fill(RECEIPT, w)),
    script:
        "../scripts/download.py"


rule audit:
    input:
        unpack(receipts_of),
    output:
        audit=AUDIT,
    log:
        log_of("audit", "dataset"),
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        named=lambda w: dataset_of(w).named_parts,
        trains_across=lambda w: folds.trains_across(dataset_of(w)),
        mirrors=lambda w: folds.mirrors(dataset_of(w)),
        code=code("audit"),
    script:
        "../scripts/audit.py"
