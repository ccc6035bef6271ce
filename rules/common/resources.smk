# What a job asks a cluster for. Each retry gets as much memory again, and twice the time.
# tests/workflow/test_requests.py holds these against the peaks in benchmarks/peaks.json.


def input_mb(wildcards, input):
    """A downloaded recording counts with its own size, and not its receipt's."""
    dataset = dataset_of(wildcards)
    is_receipt = dataset.is_downloaded and "recordings" in input.keys()
    paths = [Path(f.path) for f in dataset.subjects[wildcards.subject].files] if is_receipt else []
    return input.size_mb + sum(path.stat().st_size for path in paths if path.exists()) / 1e6


def memory(base_mb, per_input_mb):
    return lambda wildcards, input, attempt: round(
        attempt * (base_mb + per_input_mb * input_mb(wildcards, input))
    )


def minutes(base, per_input_mb=0, repeats=lambda wildcards: 1):
    """`repeats` says how often the settings make the job do that work."""
    return lambda wildcards, input, attempt: round(
        2 ** (attempt - 1)
        * (START_MINUTES + repeats(wildcards) * (base + per_input_mb * input_mb(wildcards, input)))
    )


START_MINUTES = 5
USUAL_STEPS = 150


def craftings(wildcards):
    return max(1, dataset_of(wildcards).settings["steps"] / USUAL_STEPS)


def curve_points(wildcards):
    """And ten more for the detector, which refits the victim."""
    settings = dataset_of(wildcards).settings
    return 10 + len(settings["budgets_db"]) * len(settings["attacks"]) * craftings(wildcards)


def delay_points(wildcards):
    settings = dataset_of(wildcards).settings
    return len(settings["delays_ms"]) * len(settings["attacks"])


def epochs(wildcards):
    """Weighted by the network: dense Deep4Net takes some twenty times as long as a light one."""
    weight = (
        1 if wildcards.model in ("eegnet", "shallow") else 20 if training(wildcards)["dense"] else 4
    )
    return weight * training(wildcards)["epochs"]


def calibrations(wildcards):
    weight = epochs(wildcards) / training(wildcards)["epochs"]
    return weight * (len(dataset_of(wildcards).settings["calibration_trials"]) + 1)


def gpus(wildcards):
    """A submit node cannot tell what `auto` will find, so a profile has to ask for it."""
    return int(dataset_of(wildcards).settings["device"] == "cuda")
