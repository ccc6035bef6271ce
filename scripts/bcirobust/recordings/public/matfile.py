"""MATLAB files, opened so that a wrong one is named together with what it lacks."""

from typing import IO, Any

import numpy as np
from scipy.io import loadmat

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.errors import InputError, reading


def read_variables(path: str, *names: str, stream: IO[bytes] | None = None) -> dict[str, Any]:
    """All of the file's variables, of which `names` must be there. Structs become dicts."""
    with reading(path, f"a MATLAB file with {', '.join(names)}"):
        found = loadmat(stream or path, simplify_cells=True, appendmat=False)
    if missing := [name for name in names if name not in found]:
        present = ", ".join(name for name in found if not name.startswith("__")) or "nothing"
        raise InputError(f"{path}: expected the variable {', '.join(missing)}, found {present}")
    return found


def flash_onsets(codes: FloatArray) -> IntArray:
    """The samples at which a row of codes takes a new non-zero value, the very first included."""
    return np.flatnonzero((np.diff(codes.astype(int), prepend=0) != 0) & (codes != 0))
