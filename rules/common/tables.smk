# Which jobs each table is gathered from.

from bcirobust.reporting.figures.kinds import has_transfer


def described(dataset):
    return {"dataset": dataset.name, "simulated": dataset.simulated}


def speller_parts(study, paradigm):
    """For each kind of table, the jobs' files and the columns that tell them apart."""
    parts = {
        kind: [] for kind in ("scores", "trials", "delays", "curves", "curve_trials", "transfer")
    }
    for dataset in plan.datasets(study, paradigm):
        settings = dataset.settings
        wanted = {
            "delays": settings["delays_ms"],
            "curves": settings["budgets_db"],
            "curve_trials": settings["budgets_db"],
            "transfer": has_transfer(dataset),
        }
        for kind, subject, victim in product(parts, dataset.subjects, settings["victims"]):
            keys = described(dataset) | {"subject": subject, "paradigm": paradigm, "victim": victim}
            if wanted.get(kind, True):
                parts[kind].append((fill(VICTIM / f"{kind}.parquet", keys, study=study), keys))
    return parts


def imagery_parts(study):
    parts = {kind: [] for kind in ("predictions", "calibration", "maps", "filters", "probes")}
    for dataset in plan.datasets(study, "imagery"):
        special = {"predictions": folds.folds, "calibration": folds.calibrated}
        for kind in parts:
            for fold in special.get(kind, folds.explained)(dataset):
                keys = described(dataset) | {key: getattr(fold, key) for key in FOLD_KEYS}
                name = fold.kind if kind == "predictions" else kind
                parts[kind].append((fill(SEED / f"{name}.parquet", keys, study=study), keys))
    return parts


def files_of(parts):
    return [path for own in parts.values() for path, _ in own]


def spellers_in(study):
    return [paradigm for paradigm in plan.paradigms(study) if paradigm in registry.SPELLERS]
