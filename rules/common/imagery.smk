# Inputs and params of the motor-imagery rules.


def recipe_of(wildcards):
    return dataset_of(wildcards).settings["recipe_settings"][wildcards.recipe]


def preparation_of(wildcards):
    return folds.preparation(dataset_of(wildcards), wildcards.recipe)


def front_end(wildcards):
    return folds.preparation_settings(dataset_of(wildcards), preparation_of(wildcards))


def fold_trials(wildcards):
    if wildcards.protocol == "within":
        return fill(WORK / "imagery/trials.npz", wildcards)
    return fill(POOL, wildcards, preparation=preparation_of(wildcards))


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
    settings = {"window": dataset.window, **front_end(wildcards)}
    return {"preprocessing": settings, "simulated": dataset.simulated}
