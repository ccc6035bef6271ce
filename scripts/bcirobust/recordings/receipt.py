"""What was read for a subject, and what was left out."""

import hashlib
import json
import logging
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from bcirobust.storage import save_record

if TYPE_CHECKING:
    from bcirobust.recordings.signatures import Signatures
    from bcirobust.recordings.subject import Subject


@dataclass(frozen=True)
class Count:
    part: str
    label: str
    n_used: int
    n_left_out: int


@dataclass(frozen=True)
class Receipt:
    channels: tuple[str, ...]
    sessions: tuple[str, ...]
    runs: tuple[str, ...]
    counts: tuple[Count, ...]
    notes: tuple[str, ...]
    signatures: Signatures = field(repr=False)
    dropped: tuple[str, ...] = ()
    """Channels that have failed."""

    def save(self, subject: Subject, path: str, signatures_path: str) -> None:
        """The notes also go to the log."""
        for note in self.notes:
            logging.warning(note)
        save_record(signatures_path, replace(self.signatures, subject=subject.name))
        stored = {name: value for name, value in vars(self).items() if name != "signatures"}
        stored |= {
            "subject": subject.name,
            "counts": [asdict(count) for count in self.counts],
            "sha256": {name: sha256_of(name) for file in subject.files for name in file.paths},
        }
        Path(path).write_text(json.dumps(stored, indent=1))


def sha256_of(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
