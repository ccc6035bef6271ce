from _job import job

from bcirobust.perturbations.templates import Templates
from bcirobust.registry import SPELLERS
from bcirobust.speller.decoder import SpellerDecoder
from bcirobust.storage import save_arrays

decoder = SpellerDecoder.load(job.input.decoder)
test, examples = decoder.facing_file(job.input.test), SPELLERS[decoder.paradigm].examples.load()
arrays = examples(test, Templates.load(job.input.templates).facing(test))
save_arrays(job.output.examples, **arrays, **job.wildcards)
