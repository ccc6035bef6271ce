"""Datasets that moabb parses. Its downloader, which verifies nothing, is never let run."""

import os
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from bcirobust.config.dataset import SourceFile, Subject
from bcirobust.errors import InputError, suggestion
from bcirobust.sources.matfile import reading
from bcirobust.sources.recordings import from_raw
from bcirobust.sources.run import Run


def read_downloaded(subject: Subject) -> list[Run]:
    """One of the thesis's sets, from the files that the workflow found or fetched."""
    files = {Path(file.path).name: Path(file.path) for file in subject.files}
    return _parse(
        subject, ", ".join(map(str, files.values())), lambda url, _: files[Path(url).name]
    )


def read_cached(subject: Subject) -> list[Run]:
    """Any imagery or SSVEP set, from a moabb cache that the user has filled."""
    return _parse(subject, subject.files[0].path, partial(_in_cache, Path(subject.options["path"])))


def files_in_cache(root: Path, name: str, paradigm: str) -> dict[str, list[SourceFile]]:
    """The files of each subject that the cache holds whole."""
    found = {}
    with _offline(str(root), str(root), partial(_in_cache, root)):
        dataset = _dataset(name, paradigm)
        for subject in dataset.subject_list:
            with suppress(InputError):
                listed = map(Path, np.ravel(dataset.data_path(subject)))
                paths = [path for one in listed for path in [one, *sorted(one.rglob("*"))]]
                found[str(subject)] = [SourceFile(str(path)) for path in paths if path.is_file()]
    if not found:
        raise InputError(f"{root}: this moabb cache holds no subject of {name}; fill it first")
    return found


def _in_cache(root: Path, url: str, sign: str) -> Path:
    from moabb.datasets.download import _normalize_destination, _sanitize_path

    return _sanitize_path(_normalize_destination(url, root / f"MNE-{sign.lower()}-data"))


def _dataset(name: str, paradigm: str) -> Any:
    import moabb.datasets

    known = [entry for entry, value in vars(moabb.datasets).items() if isinstance(value, type)]
    if name not in known:
        raise InputError(f"moabb has no dataset '{name}'; {suggestion(name, known)}")
    dataset = getattr(moabb.datasets, name)()
    if dataset.paradigm != paradigm:
        raise InputError(f"moabb's {name} is a {dataset.paradigm} dataset, not {paradigm}")
    return dataset


def _parse(subject: Subject, label: str, locate: Callable[[str, str], Path]) -> list[Run]:
    name, number = subject.options["name"], int(subject.name)
    with _offline(label, subject.options.get("path"), locate), reading(label, f"moabb's {name}"):
        dataset = _dataset(name, subject.paradigm)
        sessions = dataset.get_data([number])[number]
    start, end = dataset.interval
    runs = []
    for session, raws in sessions.items():
        for run, raw in raws.items():
            # moabb has already moved its annotations to the start of the interval.
            found = from_raw(raw, label, stim_channels=[])
            keep = np.isin(found.events, [event for event in dataset.event_id if event != "rest"])
            onsets, events = found.onsets[keep], found.events[keep]
            found = replace(found, onsets=onsets, events=events, session=session, run=run)
            runs.append(replace(found, stimulus_seconds=end - start))
    return runs


@contextmanager
def _offline(label: str, root: str | None, locate: Callable[[str, str], Path]) -> Iterator[None]:
    """moabb sees local files only, and MNE a throwaway home folder for its config."""

    def local_file(url: str, sign: str, *_: Any, **keywords: Any) -> str:
        path = locate(url, sign)
        if keywords.get("fname") and root:
            path = Path(root, f"MNE-{sign.lower()}-data", keywords["fname"])
        if not path.is_file():
            raise InputError(f"{path}: not in the moabb cache; fetch it from {url}")
        return str(path)

    def refuse(*_: Any, **__: Any) -> None:
        raise InputError(f"{label}: moabb wants to download more; fill its cache first")

    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ):
        for key in [key for key in os.environ if key.startswith("MNE_DATASETS_")]:
            del os.environ[key]
        os.environ.update(
            _MNE_FAKE_HOME_DIR=home, MNE_DATA=root or home, MOABB_DOWNLOAD_PROVIDER="upstream"
        )
        with (
            patch("moabb.datasets.download.data_dl", local_file),
            patch.object(socket, "getaddrinfo", refuse),
        ):
            yield
