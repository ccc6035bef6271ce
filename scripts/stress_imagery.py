from _job import job

from bcirobust.evaluation.stress import electrode_scores, fault_scores
from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.imagery.trials import RecordedImagery
from bcirobust.settings import ImagerySettings
from bcirobust.storage import load_record

labelled = []
for labels, checkpoint, adapt_rate in job.params.decoders:
    decoder = ImageryDecoder.load(checkpoint).on("cpu")
    if decoder.can_adapt or not adapt_rate:
        labelled.append((labels, decoder.adapting(adapt_rate)))
trials = load_record(job.input.trials, RecordedImagery)
test = trials.take(trials.is_test)
fault_scores(labelled, test, ImagerySettings.only(job.params.settings)).to_parquet(
    job.output.faults
)
electrode_scores(labelled[:1], test).to_parquet(job.output.electrodes)
