"""MATLAB files, opened so that a wrong one is named together with what it lacks."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from scipy.io import loadmat

from bcirobust.errors import InputError


@contextmanager
def reading(path: str, expected: str) -> Iterator[None]:
    """Whatever a third-party parser raises on a file becomes one line about that file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(f"{path}: cannot be read as {expected} ({cause})") from error


def read_variables(path: str, *names: str, stream: IO[bytes] | None = None) -> dict[str, Any]:
    """All of the file's variables, of which `names` must be there. Structs become dicts."""
    with reading(path, f"a MATLAB file with {', '.join(names)}"):
        found = loadmat(stream or path, simplify_cells=True, appendmat=False)
    if missing := [name for name in names if name not in found]:
        present = ", ".join(name for name in found if not name.startswith("__")) or "nothing"
        raise InputError(f"{path}: expected the variable {', '.join(missing)}, found {present}")
    return found
