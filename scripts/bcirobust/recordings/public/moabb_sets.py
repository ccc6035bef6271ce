"""Datasets that moabb parses. Its downloader, which verifies nothing, is never let run."""

import glob
import os
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from bcirobust.errors import InputError, reading, suggestion
from bcirobust.recordings.recording import Events, Recording
from bcirobust.recordings.subject import SourceFile, Subject


def read_downloaded(subject: Subject) -> list[Recording]:
    """One of the thesis's sets, from the files that the workflow found or fetched."""
    files = {Path(file.path).name: Path(file.path) for file in subject.files}
    return _parse(
        subject, ", ".join(map(str, files.values())), lambda url, _: files[Path(url).name]
    )


def read_cached(subject: Subject) -> list[Recording]:
    """Any imagery or SSVEP set, from a moabb cache that the user has filled."""
    return _parse(
        subject, subject.files[0].path, partial(_in_cache, Path(subject.entry.path or ""))
    )


def interval_seconds(name: str, paradigm: str) -> float:
    """How long the dataset's trials last."""
    start, end = _dataset(name, paradigm).interval
    return float(end - start)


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
    """Where moabb 1.7 keeps the file, unless an earlier version left it elsewhere.

    Those named its folders after an older address, of which only the last part has stayed.
    """
    from moabb.datasets.download import _normalize_destination, _sanitize_path

    folder = root / f"MNE-{sign.lower()}-data"
    current = _sanitize_path(_normalize_destination(url, folder))
    if current.is_file():
        return current
    parent, name = (glob.escape(part) for part in current.parts[-2:])
    earlier = (f"**/{parent}/{name}", f"**/{parent}/files/{name}")
    return next((path for pattern in earlier for path in sorted(folder.glob(pattern))), current)


def _dataset(name: str, paradigm: str) -> Any:
    import moabb.datasets

    known = [entry for entry, value in vars(moabb.datasets).items() if isinstance(value, type)]
    if name not in known:
        raise InputError(f"moabb has no dataset '{name}'; {suggestion(name, known)}")
    dataset = getattr(moabb.datasets, name)()
    if dataset.paradigm != paradigm:
        raise InputError(f"moabb's {name} is a {dataset.paradigm} dataset, not {paradigm}")
    return dataset


def _parse(subject: Subject, label: str, locate: Callable[[str, str], Path]) -> list[Recording]:
    entry, number = subject.entry, int(subject.name)
    with _offline(label, entry.path, locate), reading(label, f"moabb's {entry.name}"):
        dataset = _dataset(str(entry.name), str(entry.paradigm))
        sessions = dataset.get_data([number])[number]
    start, end = dataset.interval
    return [
        Recording(
            raw,
            f"{label} (session {session}, run {run})",
            session,
            run,
            listed_events=(_trials(raw, dataset),),
            stimulus_seconds=end - start,
        )
        for session, raws in sessions.items()
        for run, raw in raws.items()
    ]


def _trials(raw: Any, dataset: Any) -> Events:
    """moabb's annotations are at the start of the interval, and its stim channel is not."""
    raw.drop_channels(
        [
            name
            for name, kind in zip(raw.ch_names, raw.get_channel_types(), strict=True)
            if kind == "stim"
        ]
    )
    marks = raw.annotations[np.isin(raw.annotations.description.tolist(), list(dataset.event_id))]
    onsets = (marks.onset - raw.first_time) * raw.info["sfreq"]
    return Events.of("moabb's trials", onsets, marks.description)


@contextmanager
def _offline(label: str, root: str | None, locate: Callable[[str, str], Path]) -> Iterator[None]:
    """moabb sees local files only, and MNE a throwaway home folder for its config."""

    def local_file(url: str, sign: str, *_: Any, **keywords: Any) -> str:
        path = locate(url, sign)
        if keywords.get("fname") and root:
            renamed = Path(root, f"MNE-{sign.lower()}-data", keywords["fname"])
            path = path if path.is_file() and not renamed.is_file() else renamed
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
        with patch.object(socket, "getaddrinfo", refuse), ExitStack() as patches:
            import moabb.datasets  # noqa: F401

            for name, module in list(sys.modules.items()):
                if name.startswith("moabb.") and "data_dl" in vars(module):
                    patches.enter_context(patch.object(module, "data_dl", local_file))
            yield
