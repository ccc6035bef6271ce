"""Finding a dataset's files on disk, without opening them."""

import glob
import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from bcirobust.config.catalogue import PublicSource
from bcirobust.config.dataset import SourceFile, natural_order, same_label
from bcirobust.errors import InputError

Files = dict[str, list[SourceFile]]
ONLY_SUBJECT = "1"
_FIELDS = ("subject", "session", "run")
_BIDS_EXTENSIONS = (".edf", ".bdf", ".vhdr", ".set", ".fif")


def by_pattern(pattern: str) -> Files:
    """The files that match a path with `{subject}`, `{session}` and `{run}` in it."""
    parts = re.split(r"\{(\w*)\}", pattern)
    texts, names = parts[::2], parts[1::2]
    for name in set(names) - set(_FIELDS):
        raise InputError(
            f"{pattern}: a path may hold {{subject}}, {{session}} and {{run}}, not {{{name}}}"
        )
    groups = [f"(?P={n})" if n in names[:i] else f"(?P<{n}>[^/]+?)" for i, n in enumerate(names)]
    regex = "".join(
        re.escape(text) + group for text, group in zip(texts, [*groups, ""], strict=True)
    )
    paths = glob.glob("*".join(map(glob.escape, texts)))  # noqa: PTH207
    matches = [match for path in paths if (match := re.fullmatch(regex, path))]
    if not matches:
        raise InputError(f"{pattern}: no such file")
    return _grouped((match.string, match.groupdict()) for match in matches)


def in_bids(root: Path, task: str | None) -> Files:
    found = []
    for path in [*root.glob("sub-*/eeg/*_eeg.*"), *root.glob("sub-*/ses-*/eeg/*_eeg.*")]:
        entities = dict(re.findall(r"([a-z]+)-([^_]+)_", path.name))
        if path.suffix.lower() in _BIDS_EXTENSIONS and task in (None, entities.get("task")):
            found.append((path, entities))
    if not found:
        raise InputError(f"{root}: holds no BIDS EEG file" + (f" of task '{task}'" if task else ""))
    if len(tasks := sorted({entities.get("task", "") for _, entities in found})) > 1:
        raise InputError(f"{root}: holds the tasks {', '.join(tasks)}; choose one with `task`")
    files = _grouped(
        (str(path), {"subject": e["sub"], "session": e.get("ses", ""), "run": e.get("run", "")})
        for path, e in found
    )
    return {name: [replace(file, bids=True) for file in own] for name, own in files.items()}


def _grouped(found: Iterable[tuple[str, dict[str, str]]]) -> Files:
    files: Files = {}
    for path, labels in sorted(
        found, key=lambda f: [natural_order(f[1].get(k, "")) for k in _FIELDS]
    ):
        file = SourceFile(path, labels.get("session", ""), labels.get("run", ""))
        files.setdefault(labels.get("subject", ONLY_SUBJECT), []).append(file)
    return files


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
    ours = Path(cache).expanduser() / source.cache_folder / name
    roots = [os.environ.get(key) for key in ("MNE_DATASETS_BNCI_PATH", "MNE_DATA")] + ["~/mne_data"]
    theirs = [Path(root).expanduser() / source.cache_folder / name for root in roots if root]
    return str(next((path for path in [ours, *theirs] if path.is_file()), ours))


def companions(file: SourceFile) -> list[str]:
    """The file, and those beside it that its reader opens too."""
    path = Path(file.path)
    others = [
        path.with_suffix(s)
        for s in {".vhdr": (".eeg", ".vmrk"), ".set": (".fdt",)}.get(path.suffix, ())
    ]
    if file.bids:
        stem = path.stem.removesuffix("_eeg")
        others += [path.with_name(f"{stem}_{kind}.tsv") for kind in ("events", "channels")]
    return [file.path, *(str(other) for other in others if other.exists())]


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


def stamp(path: str) -> list[int]:
    """Changes when the file does, also to an older one, which Snakemake alone would miss."""
    return [(stat := Path(path).stat()).st_size, stat.st_mtime_ns] if Path(path).exists() else []


def generation(receipt: str) -> int:
    """Counts up when a downloaded file is no longer the one that its receipt describes."""
    if not Path(receipt).exists():
        return 0
    stored = json.loads(Path(receipt).read_text())
    return stored["generation"] + (stored["stamp"] != stamp(stored["path"]))
