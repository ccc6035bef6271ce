"""What was read for a subject, for the log and the report."""

import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from bcirobust.config.dataset import Subject
from bcirobust.config.discovery import companions


def sha256_of(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_receipt(
    path: str,
    subject: Subject,
    notes: Sequence[str],
    channels: Sequence[str],
    is_test: Sequence[bool],
) -> None:
    for note in notes:
        logging.warning(note)
    files = [name for file in subject.files for name in companions(file)]
    receipt = {
        "subject": subject.name,
        "n_channels": len(channels),
        "n_train": len(is_test) - sum(is_test),
        "n_test": sum(is_test),
        "notes": notes,
        "sha256": {name: sha256_of(name) for name in files},
    }
    Path(path).write_text(json.dumps(receipt, indent=1))
