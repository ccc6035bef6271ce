CLASSICAL = "|".join(registry.CLASSICAL)


rule prepare_imagery:
    input:
        recordings=lambda w: imagery(w).recordings,
        records=lambda w: records_marker(w.study),
    output:
        trials=IMAGERY_TRIALS,
        receipt=WORK / "imagery/receipt.json",
        signatures=WORK / "imagery/signatures.npz",
    log:
        log_of("prepare_imagery", "dataset", "subject"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(2000, 16),
        runtime=for_imagery.minutes(2, 0.02),
    params:
        subject=lambda w: imagery(w).subject.to_plain(),
        stamps=lambda w: imagery(w).stamps,
        window=lambda w: imagery(w).dataset.window,
        code=lambda w: fingerprint("prepare_imagery", imagery(w).subject.reader),
    script:
        "../scripts/prepare_imagery.py"


# Everyone's trials through one front end, which all folds then share.
rule pool:
    input:
        trials=lambda w: imagery(w).everyone,
        audit=AUDIT,
    output:
        trials=POOL,
    log:
        log_of("pool", "dataset", "preparation"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(2000, 3),
        runtime=for_imagery.minutes(1, 0.01),
    params:
        design=lambda w: imagery(w).design.plain(),
        recipe=lambda w: imagery(w).front_end,
        code=lambda w: fingerprint("pool"),
        culprit=lambda w: imagery(w).culprit,
    script:
        "../scripts/pool.py"


rule train:
    input:
        trials=lambda w: imagery(w).trials,
        stack=lambda w: imagery(w).stack,
        recorded=lambda w: imagery(w).guards_trials,
    output:
        checkpoint=CHECKPOINT,
    log:
        log_of("train", *FOLD_KEYS),
    wildcard_constraints:
        model=rf"(?!(?:{CLASSICAL})/)[^/]+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(3000, 4),
        runtime=for_imagery.minutes(0.02, 0.0005, resources.epochs),
        gpu=for_imagery.gpus,
    params:
        design=lambda w: imagery(w).design.plain(),
        recipe=lambda w: imagery(w).training(),
        subjects=lambda w: imagery(w).training_subjects,
        watch=lambda w: imagery(w).watch(SEED),
        code=lambda w: imagery(w).code("train"),
        culprit=lambda w: imagery(w).culprit,
        device=lambda w: imagery(w).device,
    script:
        "../scripts/train.py"


# The same for the classical decoders, so that a profile need not give them a GPU.
rule baseline:
    input:
        trials=lambda w: imagery(w).trials,
        stack=[],
        recorded=lambda w: imagery(w).guards_trials,
    output:
        checkpoint=CHECKPOINT,
    log:
        log_of("baseline", *FOLD_KEYS),
    wildcard_constraints:
        model=CLASSICAL,
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(1500, 5),
        runtime=for_imagery.minutes(2, 0.02),
    params:
        design=lambda w: imagery(w).design.plain(),
        recipe=lambda w: imagery(w).training(),
        subjects=lambda w: imagery(w).training_subjects,
        watch=lambda w: imagery(w).watch(SEED),
        code=lambda w: imagery(w).code("train"),
        culprit=lambda w: imagery(w).culprit,
        device="cpu",
    script:
        "../scripts/train.py"


rule train_stack:
    input:
        trials=lambda w: imagery(w).trials,
    output:
        stack=FOLD / "stack.pt",
    log:
        log_of("train_stack", *FOLD_KEYS[:-1]),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(6000, 4),
        runtime=for_imagery.minutes(0.1, 0.002, resources.epochs),
        gpu=for_imagery.gpus,
    params:
        design=lambda w: imagery(w).design.plain(),
        recipe=lambda w: imagery(w).training(),
        subjects=lambda w: imagery(w).training_subjects,
        seeds=lambda w: imagery(w).settings.seeds,
        code=lambda w: imagery(w).code("train_stack"),
        culprit=lambda w: imagery(w).culprit,
        device=lambda w: imagery(w).device,
    script:
        "../scripts/train_stack.py"


rule predict:
    input:
        unpack(lambda w: imagery(w).predicted_files),
    output:
        predictions=PREDICTIONS,
    log:
        log_of("predict", *CONDITION_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(2000, 6),
        runtime=for_imagery.minutes(0.1, 0.002, resources.predictions),
    params:
        folds=lambda w: imagery(w).predicted,
        code=lambda w: imagery(w).code("predict"),
        culprit=lambda w: imagery(w).culprit,
        adapt_rate=0,
        device="cpu",
    script:
        "../scripts/predict.py"


rule adapt:
    input:
        unpack(lambda w: imagery(w).predicted_files),
    output:
        predictions=ADAPTED,
    log:
        log_of("adapt", *CONDITION_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(2000, 6),
        runtime=for_imagery.minutes(0.5, 0.005, resources.predictions),
        gpu=for_imagery.gpus,
    params:
        folds=lambda w: imagery(w).predicted,
        code=lambda w: imagery(w).code("predict"),
        culprit=lambda w: imagery(w).culprit,
        adapt_rate=lambda w: imagery(w).recipe.adapt_rate,
        device=lambda w: imagery(w).device,
    script:
        "../scripts/predict.py"


rule calibrate:
    input:
        trials=lambda w: imagery(w).trials,
        checkpoint=lambda w: imagery(w).checkpoint,
        within=lambda w: imagery(w).within,
    output:
        calibration=SEED / "calibration.parquet",
    log:
        log_of("calibrate", *FOLD_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=for_imagery.memory(3000, 5),
        runtime=for_imagery.minutes(1, 0.004, resources.calibrations),
        gpu=for_imagery.gpus,
    params:
        design=lambda w: imagery(w).design.plain(),
        recipe=lambda w: imagery(w).training(is_across=False, finetunes=True),
        subjects=lambda w: imagery(w).training_subjects,
        counts=lambda w: imagery(w).settings.calibration_trials,
        code=lambda w: imagery(w).code("calibrate"),
        culprit=lambda w: imagery(w).culprit,
        device=lambda w: imagery(w).device,
    script:
        "../scripts/calibrate.py"


rule explain:
    input:
        trials=lambda w: imagery(w).trials,
        checkpoint=lambda w: imagery(w).checkpoint,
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
        mem_mb=for_imagery.memory(3000, 4),
        runtime=for_imagery.minutes(10),
    params:
        design=lambda w: imagery(w).design.plain(),
        recipe=lambda w: imagery(w).front_end,
        code=lambda w: imagery(w).code("explain"),
        culprit=lambda w: imagery(w).culprit,
    script:
        "../scripts/explain.py"
