from _job import device, job

import torch

from bcirobust.imagery.protocols import load_trials, split
from bcirobust.imagery.training import Recipe
from bcirobust.runtime import select_device

fold, seeds, where = job.wildcards, job.params.seeds, select_device(device())
training, _ = split(
    load_trials(job.input.trials, job.wildcards.protocol, job.params.front_end),
    fold.protocol,
    fold.subject,
)
networks = Recipe(**job.params.recipe).train(fold.model, training, seeds, where)
torch.save({s: n.checkpoint() for s, n in zip(seeds, networks, strict=True)}, job.output.stack)
