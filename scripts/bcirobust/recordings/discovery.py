"""Finding a dataset's files on disk, without opening them."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bcirobust.errors import InputError, listed, reading
from bcirobust.recordings import patterns
from bcirobust.recordings.labels import ONLY_SUBJECT, natural_order, same_label
from bcirobust.recordings.public.sources import PublicSource
from bcirobust.recordings.subject import SourceFile

Files = dict[str, list[SourceFile]]
_BIDS_EXTENSIONS = [".edf", ".bdf", ".vhdr", ".set", ".fif"]
_BIDS_NAME = re.compile(r"sub-[^_]+_.*eeg\.\w+")
_BESIDE = {".vhdr": (".eeg", ".vmrk"), ".set": (".fdt",)}


def by_pattern(pattern: str, events_file: str | None = None) -> Files:
    """The files that match a path with `{subject}`, `{session}` and `{run}` in it."""
    return _grouped(patterns.matches(pattern), events_file)


def in_bids(root: Path, task: str | None, events_file: str | None = None) -> Files:
    from mne_bids import find_matching_paths

    found = find_matching_paths(
        root,
        tasks=task,
        suffixes="eeg",
        datatypes="eeg",
        extensions=_BIDS_EXTENSIONS,
        ignore_nosub=True,
    )
    if not found:
        raise InputError(f"{root}: holds no BIDS EEG file" + (f" of task '{task}'" if task else ""))
    if len(tasks := sorted({path.task or "" for path in found})) > 1:
        raise InputError(f"{root}: holds the tasks {listed(tasks)}; choose one with `task`")
    labels = {
        str(path.fpath): {f: getattr(path, f) or "" for f in patterns.FIELDS} for path in found
    }
    return _grouped(labels, events_file)


def _grouped(found: Mapping[str, Mapping[str, str]], events_file: str | None) -> Files:
    """By subject, in order. The later parts of a split file are not files of their own."""
    parts = {path: _later_parts(Path(path)) for path in found}
    continuations = {part for own in parts.values() for part in own}
    files: Files = {}
    for path in sorted(
        found, key=lambda p: [*(natural_order(found[p].get(f, "")) for f in patterns.FIELDS), p]
    ):
        if Path(path) not in continuations:
            subject = found[path].get("subject", ONLY_SUBJECT)
            files.setdefault(subject, []).append(
                source_file(path, found[path], events_file, parts[path])
            )
    return files


def source_file(
    path: str, labels: Mapping[str, str], events_file: str | None = None, parts: Sequence[Path] = ()
) -> SourceFile:
    """With the files that its reader opens too."""
    file = Path(path)
    beside = [file.with_suffix(suffix) for suffix in _BESIDE.get(file.suffix.lower(), ())]
    sidecars = _bids_sidecars(file)
    others = [*parts, *filter(Path.exists, beside), *filter(None, [sidecars.get("channels")])]
    events = (
        _events_file(file, patterns.filled(events_file, labels))
        if events_file
        else sidecars.get("events")
    )
    session, run = labels.get("session", ""), labels.get("run", "")
    return SourceFile(path, session, run, str(events) if events else None, tuple(map(str, others)))


def _events_file(recording: Path, name: str) -> Path:
    """A relative name is looked for beside the recording first."""
    for path in (recording.parent / Path(name).expanduser(), Path(name)):
        if path.is_file():
            return path
    raise InputError(f"{recording}: its `events_file` {name} does not exist")


def _bids_sidecars(file: Path) -> dict[str, Path | None]:
    if not (_BIDS_NAME.fullmatch(file.name) and file.parent.name == "eeg"):
        return {}
    from mne_bids import get_bids_path_from_fname

    with reading(str(file), "a file of a BIDS folder"):
        described = get_bids_path_from_fname(file, check=False)
        return {
            kind: described.find_matching_sidecar(kind, ".tsv", on_error="ignore")
            for kind in ("events", "channels")
        }


def _later_parts(file: Path) -> list[Path]:
    """MNE saves a large FIF file in parts, and reads them all from the first."""
    if file.suffix != ".fif":
        return []
    if "_split-01" in file.name:
        return sorted(
            {*file.parent.glob(glob.escape(file.name).replace("_split-01", "_split-*"))} - {file}
        )
    if not (second := file.with_stem(f"{file.stem}-1")).exists():
        return []
    import mne

    with reading(str(file), "an EEG recording"):
        if mne.what(file) == "epochs":
            return [second, *sorted(file.parent.glob(f"{glob.escape(file.stem)}-[2-9].fif"))]
        names = mne.io.read_raw_fif(file, verbose="error").filenames
    return [file.with_name(Path(name).name) for name in names[1:]]


def in_folder(source: PublicSource, root: Path) -> Files:
    """The subjects whose original files all lie somewhere below `root`."""
    files: Files = {}
    for subject in source.subjects:
        for naming in filter(None, (source.unpacked, source.file_names)):
            paths = [
                _locate(root, name, Path(source.cache_folder).name) for name in naming(subject)
            ]
            if all(paths):
                files[subject] = [SourceFile(str(path)) for path in paths]
                break
            if any(paths):
                raise InputError(f"{root}: {naming(subject)[paths.index(None)]} is missing")
    if not files:
        raise InputError(f"{root}: holds no file like {source.file_names(source.subjects[0])[0]}")
    return files


def _locate(root: Path, name: str, folder: str) -> Path | None:
    """A moabb cache has the same file name in several datasets' folders."""
    if root.is_file() or (root / name).is_file():
        return (root if root.name == name else None) if root.is_file() else root / name
    found = sorted(root.rglob(name))
    found = [path for path in found if path.parent.name == folder] or found
    if len(found) > 1:
        raise InputError(f"{root}: {name} is in both {found[0].parent} and {found[1].parent}")
    return found[0] if found else None


def cached(source: PublicSource, name: str, cache: str) -> str:
    """Where a download belongs: in our cache, unless moabb's already has it."""
    roots = [cache, *map(os.environ.get, ("MNE_DATASETS_BNCI_PATH", "MNE_DATA")), "~/mne_data"]
    places = [
        Path(root).expanduser() / folder / name
        for root in filter(None, roots)
        for folder in (source.cache_folder, *source.earlier_folders)
    ]
    return str(next(filter(Path.is_file, places), places[0]))


def select(wanted: Sequence[str], present: Iterable[str], what: str, hint: str = "") -> list[str]:
    """The present labels that the wanted ones stand for."""
    labels, chosen = list(dict.fromkeys(present)), []
    for name in wanted:
        matching = (
            [name] if name in labels else [label for label in labels if same_label(label, name)]
        )
        if len(matching) != 1:
            problem = "is ambiguous" if matching else "does not exist"
            have = ", ".join(filter(None, labels)) or "none"
            raise InputError(f"{what} {name} {problem}; there are: {have}. {hint}".strip())
        chosen += matching
    if len(set(chosen)) < len(chosen):
        raise InputError(f"{what} list names one twice: {', '.join(wanted)}")
    return chosen
