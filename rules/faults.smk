rule stress_speller:
    input:
        decoder=SPELLER_DECODER,
        test=TEST,
    output:
        faults=VICTIM / "faults.parquet",
        electrodes=VICTIM / "electrodes.parquet",
    log:
        log_of("stress_speller", *VICTIM_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_speller.memory(1500, 8),
        runtime=for_speller.minutes(5, 0.1),
    params:
        settings=lambda w: speller(w).uses([], "faults", "hum_hz", "seed"),
        code=lambda w: speller(w).code("stress_speller"),
        culprit=lambda w: speller(w).culprit,
    script:
        "../scripts/stress_speller.py"


# One job for all of a model's recipes and protocols, which then share the faulty trials.
rule stress_imagery:
    input:
        checkpoints=lambda w: [checkpoint for _, checkpoint, _ in imagery(w).stressed],
        trials=IMAGERY_TRIALS,
    output:
        faults=MODEL / "faults.parquet",
        electrodes=MODEL / "electrodes.parquet",
    log:
        log_of("stress_imagery", "dataset", "subject", "model"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(2000, 8),
        runtime=for_imagery.minutes(2, 0.05, resources.stresses),
    params:
        decoders=lambda w: imagery(w).stressed,
        settings=lambda w: imagery(w).picked(["faults", "hum_hz"])
        | {"seeds": [imagery(w).settings.seed]},
        code=lambda w: imagery(w).code("stress_imagery"),
        culprit=lambda w: imagery(w).culprit,
    script:
        "../scripts/stress_imagery.py"
