from _job import device, job

from bcirobust.imagery.calibration import calibration_curve
from bcirobust.imagery.protocols import load_trials, split
from bcirobust.imagery.training import Recipe
from bcirobust.networks.network import Network
from bcirobust.runtime import select_device

others, own = split(
    load_trials(job.input.trials, job.wildcards.protocol, job.params.front_end),
    "loso",
    job.wildcards.subject,
)
network = Network.load(job.input.checkpoint).to(select_device(device()))
curve = calibration_curve(
    network,
    own,
    others,
    Recipe(**job.params.recipe),
    seed=int(job.wildcards.seed),
    **job.params.settings,
)
curve.to_parquet(job.output.calibration)
