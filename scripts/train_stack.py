from _job import device, job

import torch

from bcirobust.decoders.design import Design
from bcirobust.imagery.protocols import ALONE, load_trials, training_part
from bcirobust.imagery.training import Training
from bcirobust.runtime import select_device
from bcirobust.settings import Recipe

fold, seeds = job.wildcards, job.params.seeds
design, recipe = Design.from_plain(job.params.design), Recipe.only(job.params.recipe)
everyone = load_trials(job.input.trials, fold.protocol, design, recipe)
trials = training_part(everyone, fold.protocol, job.params.subjects)
del everyone
training = Training(design, recipe, fold.protocol not in ALONE, select_device(device()))
networks = training.train_stacked(trials, seeds)
torch.save({s: n.checkpoint() for s, n in zip(seeds, networks, strict=True)}, job.output.stack)
