from _job import job

from bcirobust.config.dataset import Subject
from bcirobust.imagery.preprocess import prepare
from bcirobust.sources.provenance import write_receipt
from bcirobust.storage import save_record

subject = Subject.from_plain(job.params.subject)
trials, notes = prepare(subject, **job.params.settings)
save_record(job.output.trials, trials)
write_receipt(job.output.receipt, subject, notes, trials.channels, trials.is_test.tolist())
