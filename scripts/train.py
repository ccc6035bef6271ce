from _job import device, job

import torch

from bcirobust.imagery.protocols import load_trials, predictions, split
from bcirobust.imagery.training import Recipe
from bcirobust.networks.network import Network
from bcirobust.runtime import select_device

fold, seed, where = job.wildcards, int(job.wildcards.seed), select_device(device())
training, scored = split(
    load_trials(job.input.trials, job.wildcards.protocol, job.params.front_end),
    fold.protocol,
    fold.subject,
)
if job.input.stack:
    network = Network.restore(torch.load(job.input.stack[0], weights_only=True)[seed]).to(where)
else:
    (network,) = Recipe(**job.params.recipe).train(fold.model, training, [seed], where)

inputs = {"classes": training.classes, "channels": training.channels, **job.params.inputs}
torch.save(network.checkpoint() | inputs, job.output.checkpoint)
predictions(scored, network.probabilities(scored.signals)).to_parquet(job.output.predictions)
