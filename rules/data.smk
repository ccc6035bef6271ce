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
        generation=lambda w: discovery.generation(fill(RECEIPT, w)),
    script:
        "../scripts/download.py"
