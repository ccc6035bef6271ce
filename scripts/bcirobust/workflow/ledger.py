"""What each finished job read and wrote, with which versions, and what that took.

From that the report knows which files are behind its numbers, and which are left from before.
"""

import json
import platform
import resource
import sys
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

PACKAGES = {
    **{name: name for name in ("bcirobust", "torch", "braindecode", "pyriemann", "mne", "moabb")},
    **{name: name for name in ("numpy", "scipy", "pandas", "pyxdf")},
    "sklearn": "scikit-learn",
}
OUTDATED = "outdated"
_ENTRIES, _RECORDS = "work/.ledger", Path(".snakemake/bcirobust")
_UNLISTED = ("templates/**/*.npz", "models/**/*.pt")
"""Outputs of a version that kept no ledger."""

Entry = Mapping[str, Any]


def record(
    study: Path, log: Path, inputs: Iterable[str], outputs: Iterable[str], **facts: Any
) -> None:
    """The job's entry is named after its log."""
    versions = {
        name: sys.modules[m].__version__ for m, name in PACKAGES.items() if m in sys.modules
    }
    usage = resource.getrusage(resource.RUSAGE_SELF)
    entry = {
        "id": uuid.uuid4().hex,
        "inputs": list(inputs),
        "outputs": list(outputs),
        "versions": versions | {"python": platform.python_version()},
        "seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
        **facts,
    }
    name = log.relative_to(study / "logs").with_suffix(".json")
    _write(_RECORDS / study.name / name, str(entry["id"]))
    _write(study / _ENTRIES / name, json.dumps(entry))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def records_marker(study: Path, look: bool = True) -> Path:
    """A file that is newer than any result of which Snakemake has no record here.

    Snakemake cannot tell whether such a result was made under today's settings, so the first jobs
    take this file as an input. Each job leaves its id both with its results and among Snakemake's
    records; where the two differ, the results came from elsewhere. `look` checks for that.
    """
    marker = _RECORDS / f"{study.name}.marker"
    is_foreign = not marker.exists()
    for path in (study / _ENTRIES).rglob("*.json") if look else ():
        known, job = (
            _RECORDS / study.name / path.relative_to(study / _ENTRIES),
            json.loads(path.read_text())["id"],
        )
        if not known.exists() or known.read_text() != job:
            _write(known, job)
            is_foreign = True
    if is_foreign:
        _write(marker, uuid.uuid4().hex)
    return marker


def read(study: Path) -> dict[str, Entry]:
    """By output."""
    entries = [json.loads(path.read_text()) for path in (study / _ENTRIES).rglob("*.json")]
    return {output: entry for entry in entries for output in entry["outputs"]}


def upstream(ledger: Mapping[str, Entry], files: Iterable[str]) -> set[str]:
    """These files, all that they were made from, and all that was made with those."""
    pending, found = list(files), set()
    while pending:
        if (file := pending.pop()) not in found:
            found.add(file)
            entry = ledger.get(file, {"inputs": [], "outputs": []})
            pending += [*entry["inputs"], *entry["outputs"]]
    return found


def versions(ledger: Mapping[str, Entry], files: Iterable[str]) -> dict[str, list[str]]:
    """Of each package, the versions that went into these files."""
    found: dict[str, set[str]] = {}
    for file in upstream(ledger, files) & ledger.keys():
        for name, number in ledger[file]["versions"].items():
            found.setdefault(name, set()).add(number)
    return {name: sorted(found[name]) for name in ("python", *PACKAGES.values()) if name in found}


def set_aside(study: Path, ledger: Mapping[str, Entry], current: Sequence[str]) -> list[Path]:
    """Move the outputs that are not behind the `current` files into the folder `outdated`."""
    needed = upstream(ledger, current)
    unexplained = (file for file in needed - ledger.keys() - set(current))
    if any(
        Path(file).is_relative_to(study) and "downloads" not in Path(file).parts
        for file in unexplained
    ):
        return []  # without its entry, there is no telling what such a file was made from
    made = {*ledger, *(str(path) for pattern in _UNLISTED for path in study.glob(pattern))}
    outdated = sorted(filter(Path.is_file, map(Path, made - needed)))
    for path in outdated:
        target = study / OUTDATED / path.relative_to(study)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
        for folder in path.parents:
            if any(folder.iterdir()):
                break
            folder.rmdir()
    return outdated
