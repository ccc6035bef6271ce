# P300 and SSVEP share these rules; `registry.SPELLERS` holds what differs between them.


rule prepare_speller:
    input:
        recordings=lambda w: speller(w).recordings,
        records=lambda w: records_marker(w.study),
    output:
        train=TRAIN,
        test=TEST,
        receipt=WORK / "receipt.json",
        signatures=WORK / "signatures.npz",
    log:
        log_of("prepare_speller", "dataset", "subject"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_speller.memory(2000, 12),
        runtime=for_speller.minutes(2, 0.02),
    params:
        subject=lambda w: speller(w).subject.to_plain(),
        stamps=lambda w: speller(w).stamps,
        settings=lambda w: speller(w).uses([speller(w).paradigm.prepare]),
        code=lambda w: speller(w).reader_code,
    script:
        "../scripts/prepare_speller.py"


rule fit:
    input:
        train=TRAIN,
    output:
        decoder=SPELLER_DECODER,
    log:
        log_of("fit", *VICTIM_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_speller.memory(2000, 6),
        runtime=for_speller.minutes(5, 0.1),
    params:
        design=lambda w: speller(w).design.plain(),
        settings=lambda w: speller(w).uses(speller(w).fitting),
        watch=lambda w: speller(w).watch(VICTIM),
        code=lambda w: speller(w).code("fit"),
        culprit=lambda w: speller(w).culprit,
    script:
        "../scripts/fit.py"


rule craft:
    input:
        decoder=SPELLER_DECODER,
        train=TRAIN,
    output:
        templates=TEMPLATES,
    log:
        log_of("craft", *VICTIM_KEYS, "attack"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_speller.memory(2000, 8),
        runtime=for_speller.minutes(5, 0.1, resources.craftings),
        gpu=for_speller.gpus,
    params:
        settings=lambda w: speller(w).uses(speller(w).crafting),
        code=lambda w: speller(w).code("craft", speller(w).crafting),
        culprit=lambda w: speller(w).culprit,
        device=lambda w: speller(w).device,
    script:
        "../scripts/craft.py"


rule evaluate:
    input:
        decoder=SPELLER_DECODER,
        train=TRAIN,
        test=TEST,
        templates=lambda w: speller(w).templates,
    output:
        scores=VICTIM / "scores.parquet",
        trials=VICTIM / "trials.parquet",
        front_ends=VICTIM / "front_ends.parquet",
    log:
        log_of("evaluate", *VICTIM_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_speller.memory(1500, 3),
        runtime=for_speller.minutes(2, 0.02),
    params:
        settings=lambda w: speller(w).uses([], "noise_runs", "seed"),
        code=lambda w: speller(w).code("evaluate"),
        culprit=lambda w: speller(w).culprit,
    script:
        "../scripts/evaluate.py"


rule delay:
    input:
        decoder=SPELLER_DECODER,
        test=TEST,
        templates=lambda w: speller(w).templates,
    output:
        delays=VICTIM / "delays.parquet",
    log:
        log_of("delay", *VICTIM_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_speller.memory(1500, 3),
        runtime=for_speller.minutes(0.5, 0.001, resources.delay_points),
    params:
        delays_ms=lambda w: speller(w).settings.delays_ms,
        code=lambda w: speller(w).code("delay"),
        culprit=lambda w: speller(w).culprit,
    script:
        "../scripts/delay.py"


rule illustrate:
    input:
        decoder=SPELLER_DECODER,
        test=TEST,
        templates=TEMPLATES,
    output:
        examples=EXAMPLES,
    log:
        log_of("illustrate", *VICTIM_KEYS, "attack"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_speller.memory(1500, 3),
        runtime=for_speller.minutes(1, 0.01),
    params:
        code=lambda w: speller(w).code("illustrate", [speller(w).paradigm.examples]),
        culprit=lambda w: speller(w).culprit,
    script:
        "../scripts/illustrate.py"


rule curve:
    input:
        decoder=SPELLER_DECODER,
        train=TRAIN,
        test=TEST,
    output:
        curves=VICTIM / "curves.parquet",
        trials=VICTIM / "curve_trials.parquet",
    log:
        log_of("curve", *VICTIM_KEYS),
    priority: 1  # the longest job
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_speller.memory(2500, 6),
        runtime=for_speller.minutes(1.5, 0.002, resources.curve_points),
        gpu=for_speller.gpus,
    params:
        settings=lambda w: speller(w).uses(speller(w).curving, "attacks", "budgets_db"),
        code=lambda w: speller(w).code("curve", speller(w).curving),
        culprit=lambda w: speller(w).culprit,
        device=lambda w: speller(w).device,
    script:
        "../scripts/curve.py"


rule transfer:
    input:
        unpack(lambda w: speller(w).transferred),
        decoder=SPELLER_DECODER,
        train=TRAIN,
        test=TEST,
    output:
        transfer=VICTIM / "transfer.parquet",
    log:
        log_of("transfer", *VICTIM_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_speller.memory(1500, 4),
        runtime=for_speller.minutes(10, 0.02, resources.craftings),
        gpu=for_speller.gpus,
    params:
        origins=lambda w: speller(w).origins,
        settings=lambda w: speller(w).uses([speller(w).attack("margin")]),
        code=lambda w: speller(w).code("transfer"),
        culprit=lambda w: speller(w).culprit,
        device=lambda w: speller(w).device,
    script:
        "../scripts/transfer.py"
