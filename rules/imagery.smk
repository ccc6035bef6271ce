TRIALS = WORK + "/trials/{preparation}"
FOLD = WORK + "/{model}/{recipe}/{protocol}"
SEED = FOLD + "/seed-{seed}"
CHECKPOINT = STUDY + "/models/{dataset}/{model}/{recipe}/{protocol}/{subject}/seed-{seed}.pt"
FOLD_KEYS = ("dataset", "model", "recipe", "protocol", "subject", "seed")


def recipe_of(wildcards):
    return dataset_of(wildcards).settings["recipe_settings"][wildcards.recipe]


def trials_of(wildcards, subjects):
    preparation = folds.preparation(dataset_of(wildcards), wildcards.recipe)
    return expand(TRIALS + ".npz", **{**wildcards, "subject": subjects}, preparation=preparation)


def fold_trials(wildcards):
    alone = wildcards.protocol == "within"
    return trials_of(wildcards, wildcards.subject if alone else list(dataset_of(wildcards).subjects))


def training(wildcards):
    return folds.training_settings(recipe_of(wildcards), wildcards.model, wildcards.protocol)


def network_code(script):
    def of(wildcards):
        entry = registry.NETWORKS.get(wildcards.model)
        return fingerprint(script, *([entry.target] if entry else []))

    return of


def network_inputs(wildcards):
    """What a checkpoint says about the signals that it expects."""
    dataset = dataset_of(wildcards)
    settings = folds.preparation_settings(dataset, folds.preparation(dataset, wildcards.recipe))
    return {"preprocessing": settings, "simulated": dataset.simulated}


def training_minutes(wildcards, input, attempt):
    """Dense Deep4Net takes some twenty times as long as the other networks."""
    heavy = wildcards.model not in ("eegnet", "shallow") and recipe_of(wildcards)["dense"]
    return 2 ** (attempt - 1) * (180 if heavy else 20)


rule prepare_imagery:
    input:
        recordings=recordings,
    output:
        trials=TRIALS + ".npz",
        receipt=TRIALS + ".json",
    log:
        log_of("prepare_imagery", "dataset", "subject", "preparation"),
    group:
        "prepare"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(2000, 8),
        runtime=minutes(5, 0.01),
    params:
        subject=subject_of,
        stamps=file_stamps,
        settings=lambda w: folds.preparation_settings(dataset_of(w), w.preparation),
        code=lambda w: reader_code("prepare_imagery", w),
    script:
        "../scripts/prepare_imagery.py"


rule train:
    input:
        trials=fold_trials,
        stack=branch(setting("stack_seeds"), [FOLD + "/stack.pt"], []),
    output:
        checkpoint=CHECKPOINT,
        predictions=SEED + "/trained.parquet",
    log:
        log_of("train", *FOLD_KEYS),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(2500, 3),
        runtime=training_minutes,
        gpu=gpus,
    params:
        recipe=training,
        inputs=network_inputs,
        device=setting("device"),
        code=network_code("train"),
    script:
        "../scripts/train.py"


rule train_stack:
    input:
        trials=fold_trials,
    output:
        stack=FOLD + "/stack.pt",
    log:
        log_of("train_stack", *FOLD_KEYS[:-1]),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(6000, 3),
        runtime=training_minutes,
        gpu=gpus,
    params:
        recipe=training,
        seeds=setting("seeds"),
        device=setting("device"),
        code=network_code("train_stack"),
    script:
        "../scripts/train_stack.py"


rule adapt:
    input:
        trials=fold_trials,
        checkpoint=lambda w: CHECKPOINT.format(**{**w, "recipe": recipe_of(w)["base"]}),
    output:
        predictions=SEED + "/adapted.parquet",
    log:
        log_of("adapt", *FOLD_KEYS),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(2000, 3),
        runtime=minutes(10),
        gpu=gpus,
    params:
        rate=lambda w: recipe_of(w)["adapt_rate"],
        device=setting("device"),
        code=network_code("adapt"),
    script:
        "../scripts/adapt.py"


rule baseline:
    input:
        trials=fold_trials,
    output:
        predictions=SEED + "/baseline.parquet",
    log:
        log_of("baseline", *FOLD_KEYS),
    group:
        "baseline"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1500, 4),
        runtime=minutes(5, 0.02),
    params:
        decoder=lambda w: registry.BASELINES[w.model].target,
        code=lambda w: fingerprint("baseline", registry.BASELINES[w.model].target),
    script:
        "../scripts/baseline.py"


rule calibrate:
    input:
        trials=fold_trials,
        checkpoint=CHECKPOINT,
    output:
        calibration=SEED + "/calibration.parquet",
    log:
        log_of("calibrate", *FOLD_KEYS),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(2500, 4),
        runtime=training_minutes,
        gpu=gpus,
    params:
        recipe=lambda w: folds.training_settings(recipe_of(w), w.model, "within"),
        settings=lambda w: folds.calibration_settings(dataset_of(w), w.recipe),
        device=setting("device"),
        code=network_code("calibrate"),
    script:
        "../scripts/calibrate.py"


rule explain:
    input:
        trials=fold_trials,
        checkpoint=CHECKPOINT,
    output:
        maps=SEED + "/maps.parquet",
        filters=SEED + "/filters.parquet",
        probes=SEED + "/probes.parquet",
    log:
        log_of("explain", *FOLD_KEYS),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(2500, 3),
        runtime=minutes(10),
    params:
        device=setting("device"),
        code=network_code("explain"),
    script:
        "../scripts/explain.py"
