from _job import device, job

import torch

from bcirobust.decoders.design import Design
from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.imagery.protocols import ALONE, load_trials, own_training_part, training_part
from bcirobust.imagery.training import Training
from bcirobust.imagery.trials import RecordedImagery
from bcirobust.networks.network import Network
from bcirobust.runtime import select_device
from bcirobust.settings import Recipe
from bcirobust.storage import load_record
from bcirobust.workflow.watching import watched

fold, seed = job.wildcards, int(job.wildcards.seed)
design, recipe = Design.from_plain(job.params.design), Recipe.only(job.params.recipe)
everyone = load_trials(job.input.trials, fold.protocol, design, recipe)
trials = training_part(everyone, fold.protocol, job.params.subjects)
del everyone
training = Training(design, recipe, fold.protocol not in ALONE, select_device(device()))
with watched(job.params.watch, job.input) as generation:
    if job.input.stack:
        classifier = Network.restore(torch.load(job.input.stack[0], weights_only=True)[seed])
        decoder = ImageryDecoder.around(classifier, training, trials, fold.recipe, seed)
    else:
        decoder = ImageryDecoder.fit(training, trials, fold.recipe, seed)
if design.entry.guard:
    people = (load_record(path, RecordedImagery) for path in job.input.recorded)
    decoder = decoder.with_guard([own_training_part(own, fold.protocol) for own in people])
decoder.save(job.output.checkpoint, generation=generation)
