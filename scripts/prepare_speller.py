from _job import job, settings

from bcirobust.recordings.subject import Subject
from bcirobust.registry import SPELLERS
from bcirobust.storage import save_record

subject = Subject.from_plain(job.params.subject)
prepare = SPELLERS[str(subject.entry.paradigm)].prepare.load()
train, test, receipt = prepare(subject.recordings(), subject.entry, settings(), subject.name)
save_record(job.output.train, train)
save_record(job.output.test, test)
receipt.save(subject, job.output.receipt, job.output.signatures)
