rule prepare_imagery:
    input:
        recordings=recordings,
        records=lambda w: records_marker(w.study),
    output:
        trials=WORK / "imagery/trials.npz",
        receipt=WORK / "imagery/receipt.json",
        signatures=WORK / "imagery/signatures.npz",
    log:
        log_of("prepare_imagery", "dataset", "subject"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2000, 16),
        runtime=minutes(2, 0.02),
    params:
        subject=subject_of,
        stamps=file_stamps,
        window=lambda w: dataset_of(w).window,
        code=lambda w: reader_code("prepare_imagery", w),
    script:
        "../scripts/prepare_imagery.py"


rule pool:
    input:
        trials=of_subjects(WORK / "imagery/trials.npz"),
        audit=AUDIT,
    output:
        trials=POOL,
    log:
        log_of("pool", "dataset", "preparation"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2000, 3),
        runtime=minutes(1, 0.01),
    params:
        front_end=lambda w: folds.preparation_settings(dataset_of(w), w.preparation),
        code=code("pool"),
    script:
        "../scripts/pool.py"


rule train:
    input:
        trials=fold_trials,
        stack=branch(setting("stack_seeds"), [FOLD / "stack.pt"], []),
    output:
        checkpoint=CHECKPOINT,
        predictions=SEED / "trained.parquet",
    log:
        log_of("train", *FOLD_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(3000, 4),
        runtime=minutes(0.02, 0.0005, epochs),
        gpu=gpus,
    params:
        recipe=training,
        inputs=network_inputs,
        device=setting("device"),
        front_end=front_end,
        code=network_code("train"),
    script:
        "../scripts/train.py"


rule train_stack:
    input:
        trials=fold_trials,
    output:
        stack=FOLD / "stack.pt",
    log:
        log_of("train_stack", *FOLD_KEYS[:-1]),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(6000, 4),
        runtime=minutes(0.1, 0.002, epochs),
        gpu=gpus,
    params:
        recipe=training,
        seeds=setting("seeds"),
        device=setting("device"),
        front_end=front_end,
        code=network_code("train_stack"),
    script:
        "../scripts/train_stack.py"


rule adapt:
    input:
        trials=fold_trials,
        checkpoint=lambda w: fill(CHECKPOINT, w, recipe=recipe_of(w)["base"]),
    output:
        predictions=SEED / "adapted.parquet",
    log:
        log_of("adapt", *FOLD_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2500, 4),
        runtime=minutes(5, 0.02),
        gpu=gpus,
    params:
        rate=lambda w: recipe_of(w)["adapt_rate"],
        device=setting("device"),
        front_end=front_end,
        code=network_code("adapt"),
    script:
        "../scripts/adapt.py"


rule baseline:
    input:
        trials=fold_trials,
    output:
        predictions=SEED / "baseline.parquet",
    log:
        log_of("baseline", *FOLD_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1500, 5),
        runtime=minutes(2, 0.02),
    params:
        decoder=lambda w: registry.BASELINES[w.model].target,
        front_end=front_end,
        code=lambda w: fingerprint("baseline", registry.BASELINES[w.model].target),
    script:
        "../scripts/baseline.py"


rule calibrate:
    input:
        trials=fold_trials,
        checkpoint=CHECKPOINT,
    output:
        calibration=SEED / "calibration.parquet",
    log:
        log_of("calibrate", *FOLD_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(3000, 5),
        runtime=minutes(1, 0.004, calibrations),
        gpu=gpus,
    params:
        recipe=lambda w: folds.training_settings(recipe_of(w), w.model, "within"),
        settings=lambda w: folds.calibration_settings(dataset_of(w), w.recipe),
        device=setting("device"),
        front_end=front_end,
        code=network_code("calibrate"),
    script:
        "../scripts/calibrate.py"


rule explain:
    input:
        trials=fold_trials,
        checkpoint=CHECKPOINT,
    output:
        maps=SEED / "maps.parquet",
        filters=SEED / "filters.parquet",
        probes=SEED / "probes.parquet",
    log:
        log_of("explain", *FOLD_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(3000, 4),
        runtime=minutes(10),
    params:
        front_end=front_end,
        code=network_code("explain"),
    script:
        "../scripts/explain.py"
