from _job import device, job, settings

from bcirobust.perturbations.templates import Templates
from bcirobust.speller.decoder import SpellerDecoder
from bcirobust.storage import save_record

decoder = SpellerDecoder.load(job.input.decoder)
crafting = decoder.facing_file(job.input.train, device())
templates = Templates.crafted(job.wildcards.attack, crafting, settings(), decoder.reading.simulated)
save_record(job.output.templates, templates)
