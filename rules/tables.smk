from bcirobust.figures.catalogue import has_transfer
from bcirobust.tables.catalogue import SPELLER_TABLES, table_files

TABLES = STUDY + "/tables/"
MERGED = [f"{TABLES}{name}.{kind}" for name in SPELLER_TABLES for kind in ("parquet", "csv")]


def described(dataset):
    return {"dataset": dataset.name, "simulated": dataset.simulated}


def speller_parts(study, paradigm):
    """For each kind of table, the jobs' files and the columns that tell them apart."""
    parts = {kind: [] for kind in ("scores", "trials", "delays", "curves", "transfer")}
    for dataset in plan.datasets(study, paradigm):
        settings = dataset.settings
        wanted = {"delays": settings["delays_ms"], "curves": settings["budgets_db"], "transfer": has_transfer(dataset)}
        for kind, subject, victim in product(parts, dataset.subjects, settings["victims"]):
            keys = described(dataset) | {"subject": subject, "paradigm": paradigm, "victim": victim}
            if wanted.get(kind, True):
                parts[kind].append((f"{VICTIM.format(study=study, **keys)}/{kind}.parquet", keys))
    return parts


def imagery_parts(study):
    parts = {kind: [] for kind in ("predictions", "calibration", "maps", "filters", "probes")}
    for dataset in plan.datasets(study, "imagery"):
        special = {"predictions": folds.folds, "calibration": folds.calibrated}
        for kind in parts:
            for fold in special.get(kind, folds.explained)(dataset):
                keys = described(dataset) | {key: getattr(fold, key) for key in FOLD_KEYS}
                name = fold.kind if kind == "predictions" else kind
                parts[kind].append((f"{SEED.format(study=study, **keys)}/{name}.parquet", keys))
    return parts


def files_of(parts):
    return [path for own in parts.values() for path, _ in own]


def spellers_in(study):
    return [paradigm for paradigm in plan.paradigms(study) if paradigm in registry.SPELLERS]


for paradigm in registry.SPELLERS:

    rule:
        name:
            f"{paradigm}_tables"
        input:
            lambda w, paradigm=paradigm: files_of(speller_parts(w.study, paradigm)),
        output:
            [TABLES + name for name in table_files(paradigm)],
        log:
            log_of(f"{paradigm}_tables"),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            paradigm=paradigm,
            parts=lambda w, paradigm=paradigm: speller_parts(w.study, paradigm),
            sources=lambda w, paradigm=paradigm: {d.name: d.source for d in plan.datasets(w.study, paradigm)},
            code=code("speller_tables"),
        script:
            "../scripts/speller_tables.py"


rule merge_tables:
    input:
        lambda w: expand(TABLES + "{paradigm}/{name}.parquet", **w, paradigm=spellers_in(w.study), name=SPELLER_TABLES),
    output:
        MERGED,
    log:
        log_of("merge_tables"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=code("merge_tables"),
    script:
        "../scripts/merge_tables.py"


rule imagery_tables:
    input:
        lambda w: files_of(imagery_parts(w.study)),
    output:
        [TABLES + name for name in table_files("imagery")],
    log:
        log_of("imagery_tables"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        parts=lambda w: imagery_parts(w.study),
        facts=lambda w: {d.name: folds.facts(d) for d in plan.datasets(w.study, "imagery")},
        code=code("imagery_tables"),
    script:
        "../scripts/imagery_tables.py"
