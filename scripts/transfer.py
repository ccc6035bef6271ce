from _job import device, job, settings

from bcirobust.evaluation.transfer import transfer
from bcirobust.perturbations.templates import Templates
from bcirobust.speller.decoder import SpellerDecoder
from bcirobust.workflow.failures import is_missing

decoder = SpellerDecoder.load(job.input.decoder)
crafting, test = (decoder.facing_file(path, device()) for path in (job.input.train, job.input.test))
others = [
    SpellerDecoder.load(other).facing_file(train, device())
    for other, train in zip(job.input.other_decoders, job.input.other_trains, strict=True)
]
paths = zip(job.params.origins, [*job.input.templates, *job.input.foreign], strict=True)
templates = {origin: Templates.load(path) for origin, path in paths if not is_missing(path)}
transfer(crafting, test, templates, others, settings()).to_parquet(job.output.transfer)
