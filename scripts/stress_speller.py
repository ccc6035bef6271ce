from _job import job, settings

from bcirobust.evaluation.stress import Labelled, electrode_scores, fault_scores
from bcirobust.speller.decoder import SpellerDecoder
from bcirobust.speller.recorded import RECORDED
from bcirobust.storage import load_record

decoder = SpellerDecoder.load(job.input.decoder)
test = load_record(job.input.test, RECORDED[decoder.paradigm])
labelled: Labelled = [({"recipe": None, "protocol": None}, decoder)]
fault_scores(labelled, test, settings()).to_parquet(job.output.faults)
electrode_scores(labelled, test).to_parquet(job.output.electrodes)
