# P300 and SSVEP share these rules; `registry.SPELLERS` holds what differs between them.


rule prepare_speller:
    input:
        recordings=recordings,
        records=lambda w: records_marker(w.study),
    output:
        train=WORK / "train.npz",
        test=WORK / "test.npz",
        receipt=WORK / "receipt.json",
        signatures=WORK / "signatures.npz",
    log:
        log_of("prepare_speller", "dataset", "subject"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2000, 12),
        runtime=minutes(2, 0.02),
    params:
        subject=subject_of,
        stamps=file_stamps,
        preparer=lambda w: paradigm_of(w).prepare.target,
        settings=lambda w: pick(w, paradigm_of(w).prepare.settings),
        code=lambda w: reader_code("prepare_speller", w, paradigm_of(w).prepare.target),
    script:
        "../scripts/prepare_speller.py"


rule fit:
    input:
        train=WORK / "train.npz",
    output:
        victim=VICTIM / "victim.pt",
    log:
        log_of("fit", *VICTIM_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2000, 6),
        runtime=minutes(5, 0.1),
    params:
        setup=setup,
        settings=lambda w: pick(w, victim_of(w).settings),
        record=lambda w, output: str(Path(output.victim).with_name(LOADED.name)),
        generation=lambda w: watching.generation(fill(LOADED, w)),
        code=lambda w: speller_code("fit", w),
    script:
        "../scripts/fit.py"


rule craft:
    input:
        victim=VICTIM / "victim.pt",
        train=WORK / "train.npz",
    output:
        templates=TEMPLATES,
    log:
        log_of("craft", *VICTIM_KEYS, "attack"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2000, 8),
        runtime=minutes(5, 0.1, craftings),
        gpu=gpus,
    params:
        setup=setup,
        device=setting("device"),
        budget=lambda w: call(w, paradigm_of(w).budget),
        attack=lambda w: call(w, attack_of(w, w.attack)),
        simulated=lambda w: dataset_of(w).simulated,
        code=lambda w: speller_code("craft", w, paradigm_of(w).budget, attack_of(w, w.attack)),
    script:
        "../scripts/craft.py"


rule evaluate:
    input:
        victim=VICTIM / "victim.pt",
        train=WORK / "train.npz",
        test=WORK / "test.npz",
        templates=templates_of,
    output:
        scores=VICTIM / "scores.parquet",
        trials=VICTIM / "trials.parquet",
    log:
        log_of("evaluate", *VICTIM_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1500, 3),
        runtime=minutes(2, 0.02),
    params:
        setup=setup,
        settings=lambda w: pick(w, ["noise_runs", "seed"]),
        code=lambda w: speller_code("evaluate", w),
    script:
        "../scripts/evaluate.py"


rule delay:
    input:
        victim=VICTIM / "victim.pt",
        test=WORK / "test.npz",
        templates=templates_of,
    output:
        delays=VICTIM / "delays.parquet",
    log:
        log_of("delay", *VICTIM_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1500, 3),
        runtime=minutes(0.5, 0.001, delay_points),
    params:
        setup=setup,
        delays_ms=setting("delays_ms"),
        code=lambda w: speller_code("delay", w),
    script:
        "../scripts/delay.py"


rule illustrate:
    input:
        victim=VICTIM / "victim.pt",
        test=WORK / "test.npz",
        templates=TEMPLATES,
    output:
        examples=VICTIM / "examples/{attack}.npz",
    log:
        log_of("illustrate", *VICTIM_KEYS, "attack"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1500, 3),
        runtime=minutes(1, 0.01),
    params:
        setup=setup,
        examples=lambda w: call(w, paradigm_of(w).examples),
        code=lambda w: speller_code("illustrate", w, paradigm_of(w).examples),
    script:
        "../scripts/illustrate.py"


rule curve:
    input:
        victim=VICTIM / "victim.pt",
        train=WORK / "train.npz",
        test=WORK / "test.npz",
    output:
        curves=VICTIM / "curves.parquet",
        trials=VICTIM / "curve_trials.parquet",
    log:
        log_of("curve", *VICTIM_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2500, 6),
        runtime=minutes(1.5, 0.002, curve_points),
        gpu=gpus,
    params:
        setup=setup,
        device=setting("device"),
        attacks=lambda w: {name: call(w, entry) for name, entry in attacks_of(w).items()},
        detector=lambda w: call(w, paradigm_of(w).detector),
        budgets_db=setting("budgets_db"),
        code=lambda w: speller_code("curve", w, paradigm_of(w).detector, *attacks_of(w).values()),
    script:
        "../scripts/curve.py"


rule transfer:
    input:
        victim=VICTIM / "victim.pt",
        train=WORK / "train.npz",
        test=WORK / "test.npz",
        templates=foreign_templates,
        other_victims=of_others(VICTIM / "victim.pt"),
        other_trains=of_others(WORK / "train.npz"),
    output:
        transfer=VICTIM / "transfer.parquet",
    log:
        log_of("transfer", *VICTIM_KEYS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1500, 4),
        runtime=minutes(10, 0.02, craftings),
        gpu=gpus,
    params:
        setup=setup,
        device=setting("device"),
        origins=origins,
        settings=lambda w: pick(w, attack_of(w, "margin").settings),
        code=lambda w: speller_code("transfer", w),
    script:
        "../scripts/transfer.py"
