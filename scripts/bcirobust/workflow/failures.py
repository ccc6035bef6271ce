"""A mistake in a user's decoder stops that decoder, and no other.

Snakemake runs nothing that waits for a failed job. So such a job leaves empty files in place of its
outputs, and its cause in the ledger. The decoder's later jobs pass that on, the tables leave the
decoder out, and the report says so. When the run ends, the empty files are removed, so that the
next run tries again, and the run fails.
"""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from bcirobust.workflow import ledger


def is_missing(path: str) -> bool:
    return Path(path).stat().st_size == 0


def leave_empty(outputs: Iterable[str]) -> None:
    for path in outputs:
        Path(path).write_bytes(b"")


def behind(entries: Mapping[str, ledger.Entry], files: Iterable[str]) -> list[dict[str, str]]:
    """The `dataset`, `decoder` and `cause` of the failures that these files were made around."""
    jobs = (entries[file] for file in sorted(ledger.upstream(entries, files) & entries.keys()))
    return [job["failure"] for job in jobs if job.get("failure", {}).get("cause")]


def settle(study: Path, decoders: Collection[str]) -> list[str]:
    """Removes the empty files. Returns the first cause for each of these decoders that left any."""
    causes: dict[str, str] = {}
    for output, job in sorted(ledger.read(study).items()):
        if (failure := job.get("failure")) and Path(output).exists() and is_missing(output):
            Path(output).unlink()
            if failure["cause"] and failure["decoder"] in decoders:
                causes.setdefault(failure["decoder"], failure["cause"])
    return list(causes.values())
