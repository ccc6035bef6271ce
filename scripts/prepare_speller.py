from _job import job

from pkgutil import resolve_name

from bcirobust.config.dataset import Subject
from bcirobust.sources.provenance import write_receipt
from bcirobust.storage import save_record

subject = Subject.from_plain(job.params.subject)
train, test, notes = resolve_name(job.params.preparer)(subject, **job.params.settings)
save_record(job.output.train, train)
save_record(job.output.test, test)
write_receipt(
    job.output.receipt, subject, notes, train.channels, [False] * len(train) + [True] * len(test)
)
