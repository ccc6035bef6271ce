"""Files that jobs depend on and Snakemake does not know of: downloads, and what users' code loads.

A record lists them with their stamps. Its generation is a param of the job, and counts up once
when one of them has changed.
"""

import json
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def stamp(path: str) -> list[int]:
    """Changes when the file does, also to an older one, which Snakemake alone would miss."""
    return [(stat := Path(path).stat()).st_size, stat.st_mtime_ns] if Path(path).exists() else []


def generation(record: str) -> int:
    if not Path(record).exists():
        return 0
    stored = json.loads(Path(record).read_text())
    if "stamps" not in stored:  # a download's receipt of format 1, which is then written anew
        return stored["generation"] + 1
    return stored["generation"] + any(
        stamp(path) != known for path, known in stored["stamps"].items()
    )


def write_record(record: str, generation: int, paths: Iterable[str], **facts: Any) -> None:
    stamps = {path: stamp(path) for path in paths}
    Path(record).parent.mkdir(parents=True, exist_ok=True)
    Path(record).write_text(json.dumps({"generation": generation, "stamps": stamps, **facts}))


@contextmanager
def files_loaded(package: str | None, but: Iterable[str]) -> Iterator[list[str]]:
    """The modules and files that are read meanwhile, once it ends.

    Those of installed packages do not count, except for the one that is named.
    """
    opened: set[str] = set()
    loaded: list[str] = []

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path, _, flags = arguments
            if not flags & (os.O_WRONLY | os.O_RDWR):
                opened.add(os.fsdecode(path))

    sys.addaudithook(note)
    yield loaded
    modules = {
        vars(module).get("__file__")
        for module in list(sys.modules.values())
        if hasattr(module, "__dict__")
    }
    paths = {Path(path).absolute() for path in opened | modules if isinstance(path, str)}
    paths -= {Path(path).absolute() for path in but}
    own = [
        Path(folder).resolve() for folder in getattr(sys.modules.get(package or ""), "__path__", ())
    ]
    # A link stays a link, so that pointing it elsewhere shows.
    loaded += sorted(_shortened(path) for path in paths if _is_the_users(path.resolve(), own))


@contextmanager
def watched(watch: Mapping[str, Any] | None, inputs: Iterable[str]) -> Iterator[int]:
    """Records what fitting a user's decoder loads, and gives the generation to store with it.

    Snakemake goes by checksums, and a changed helper may leave the fitted values as they were.
    """
    if watch is None:
        yield 0
        return
    with files_loaded(watch["package"], but=inputs) as loaded:
        yield watch["generation"]
    write_record(watch["record"], watch["generation"], loaded)


def _is_the_users(path: Path, own: list[Path]) -> bool:
    if not path.is_file() or path.suffix == ".pyc" or ".snakemake" in path.parts:
        return False
    if path.is_relative_to(Path(__file__).resolve().parents[1]) or path.name == "_job.py":
        return False
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), "/proc", "/sys", "/etc"]
    is_foreign = "site-packages" in path.parts or any(
        path.is_relative_to(Path(folder).resolve()) for folder in installed
    )
    return any(map(path.is_relative_to, own)) or not is_foreign


def _shortened(path: Path) -> str:
    """Relative within the working folder, which may move."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
