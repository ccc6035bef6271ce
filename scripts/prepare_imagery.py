from _job import job

from bcirobust.imagery.prepare import prepare
from bcirobust.recordings.subject import Subject
from bcirobust.storage import save_record

subject = Subject.from_plain(job.params.subject)
trials, receipt = prepare(subject.recordings(), subject.entry, job.params.window, subject.name)
save_record(job.output.trials, trials)
receipt.save(subject, job.output.receipt, job.output.signatures)
