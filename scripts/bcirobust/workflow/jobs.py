"""What a job needs, from its wildcards. These are the jobs that read recordings.

A job's params are the settings that it uses and a hash of the code that it runs.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bcirobust.decoders.design import Design
from bcirobust.recordings.subject import Subject
from bcirobust.validation import check_choices
from bcirobust.workflow import folds, paths, watching
from bcirobust.workflow.fingerprint import fingerprint
from bcirobust.workflow.plan import Plan


class Job:
    def __init__(self, plan: Plan, wildcards: Mapping[str, str]) -> None:
        self.keys = dict(wildcards.items())
        self.dataset = plan.dataset(self.keys["study"], self.keys["dataset"])
        self.settings, self.device = self.dataset.settings, self.dataset.all_settings.device
        if (name := self.keys.get("subject", folds.EVERYONE)) not in self.dataset.subjects:
            valid = [*self.dataset.subjects, *folds.held_out(self.dataset), folds.EVERYONE]
            check_choices(f"{self.dataset.name}: subjects", [name], valid)

    def path(self, pattern: Path, **changes: Any) -> str:
        return paths.fill(pattern, self.keys, **changes)

    def of_subjects(self, pattern: Path) -> list[str]:
        return [self.path(pattern, subject=name) for name in self.dataset.subjects]

    def picked(self, keys: Iterable[str]) -> dict[str, Any]:
        return self.settings.plain(*keys) if (keys := list(keys)) else {}

    @property
    def subject(self) -> Subject:
        return self.dataset.subjects[self.keys["subject"]]

    @property
    def recordings(self) -> list[str]:
        """The subject's files, or the receipts of their downloads."""
        if self.dataset.is_downloaded:
            return [self.path(paths.RECEIPT, file=Path(f.path).name) for f in self.subject.files]
        return [path for file in self.subject.files for path in file.paths]

    @property
    def stamps(self) -> list[list[int]]:
        return [] if self.dataset.is_downloaded else list(map(watching.stamp, self.recordings))

    @property
    def receipts(self) -> dict[str, list[str]]:
        """The spellers and imagery each have their own rule, and so their own names for these."""
        folder = paths.WORK / ("imagery" if self.dataset.paradigm == "imagery" else "")
        return {
            "receipts": self.of_subjects(folder / "receipt.json"),
            "signatures": self.of_subjects(folder / "signatures.npz"),
        }


class DecoderJob(Job):
    """One that fits a decoder or asks one."""

    @property
    def name(self) -> str:
        return self.keys.get("victim") or self.keys["model"]

    @property
    def design(self) -> Design:
        return self.dataset.design(self.name)

    @property
    def culprit(self) -> str | None:
        """The user's decoder that a failure of this job is put down to."""
        return self.name if self.dataset.is_users(self.name) else None

    def watch(self, folder: Path) -> dict[str, Any] | None:
        """For the job that fits a user's decoder: what tells that its files have changed."""
        if self.design.built_in:
            return None
        record = self.path(folder / "loaded.json")
        named = [self.design.pipeline_file, self.design.trained_file(self.keys["subject"])]
        return {
            "record": record,
            "generation": watching.generation(record),
            "package": self.design.package,
            "stamps": [watching.stamp(path) for path in named if path],
        }

    def hashed(self, script: str, *targets: str) -> str:
        return fingerprint(script, *targets, *filter(None, [self.design.import_path]))
