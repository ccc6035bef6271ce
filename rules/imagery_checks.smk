# What a motor-imagery accuracy is made of, and how little it takes to steer the decoder.


rule controls:
    input:
        trials=lambda w: imagery(w).everyone,
        audit=AUDIT,
    output:
        predictions=CONTROLS,
    log:
        log_of("controls", "dataset"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(3000, 4),
        runtime=for_imagery.minutes(5, 0.03),
        gpu=for_imagery.gpus,
    params:
        recipe=lambda w: folds.control_recipe(imagery(w).dataset).plain(),
        protocols=lambda w: folds.trained_protocols(imagery(w).dataset),
        seed=lambda w: imagery(w).settings.seed,
        code=lambda w: fingerprint("controls", registry.NETWORKS["eegnet"].target),
        device=lambda w: imagery(w).device,
    script:
        "../scripts/controls.py"


rule without_regions:
    input:
        unpack(lambda w: imagery(w).deprived_files),
    output:
        scores=REGIONS,
    log:
        log_of("without_regions", "dataset", "model"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(2000, 8),
        runtime=for_imagery.minutes(0.2, 0.01, resources.deprivations),
    params:
        subjects=lambda w: imagery(w).deprived,
        code=lambda w: imagery(w).code("without_regions"),
        culprit=lambda w: imagery(w).culprit,
    script:
        "../scripts/without_regions.py"


rule curve_imagery:
    input:
        checkpoint=lambda w: imagery(w).checkpoint,
        training=lambda w: imagery(w).crafting_trials,
        trials=IMAGERY_TRIALS,
    output:
        trials=SEED / "curve_trials.parquet",
    log:
        log_of("curve_imagery", *FOLD_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(3000, 4),
        runtime=for_imagery.minutes(0.3, 0, resources.imagery_budgets),
        gpu=for_imagery.gpus,
    params:
        settings=lambda w: imagery(w).picked(["budgets_db", "steps"]) | {"seeds": [int(w.seed)]},
        code=lambda w: imagery(w).code(
            "curve_imagery", registry.ATTACKS["imagery"]["margin"].target
        ),
        culprit=lambda w: imagery(w).culprit,
        device=lambda w: imagery(w).device,
    script:
        "../scripts/curve_imagery.py"
