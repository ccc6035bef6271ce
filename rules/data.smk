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
        file=lambda w: data(w).dataset.download(w.file),
        generation=lambda w: watching.generation(fill(RECEIPT, w)),
    script:
        "../scripts/download.py"


rule audit:
    input:
        unpack(lambda w: data(w).receipts),
    output:
        audit=AUDIT,
    log:
        log_of("audit", "dataset"),
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        named=lambda w: data(w).dataset.named_parts,
        trains_across=lambda w: folds.trains_across(data(w).dataset),
        mirrors=lambda w: folds.mirrors(data(w).dataset),
        code=lambda w: fingerprint("audit"),
    script:
        "../scripts/audit.py"
