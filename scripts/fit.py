from _job import job, settings

from bcirobust.decoders.design import Design
from bcirobust.speller.decoder import SpellerDecoder
from bcirobust.speller.recorded import RECORDED
from bcirobust.storage import load_record
from bcirobust.workflow.watching import watched

train = load_record(job.input.train, RECORDED[job.params.settings["paradigm"]])
with watched(job.params.watch, job.input) as generation:
    decoder = SpellerDecoder.fit(Design.from_plain(job.params.design), train, settings())
decoder.questioned(train).save(job.output.decoder, generation=generation)
