from _job import job

from pkgutil import resolve_name

from bcirobust.recordings.subject import Subject
from bcirobust.storage import save_record

subject, prepare = Subject.from_plain(job.params.subject), resolve_name(job.params.preparer)
train, test, receipt = prepare(subject.recordings(), subject.entry, **job.params.settings)
save_record(job.output.train, train)
save_record(job.output.test, test)
receipt.save(subject, job.output.receipt, job.output.signatures)
