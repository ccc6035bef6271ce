"""A P300 speller's keys, and which of them each flash lights."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bcirobust.arrays import BoolArray, IntArray
from bcirobust.errors import InputError, listed
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.limits import MAX_CHARACTERS


@dataclass(frozen=True)
class Keyboard:
    characters: tuple[str, ...]
    """Row by row."""
    n_columns: int
    lit: BoolArray
    """(groups, characters): whether a flash of the group lights the key."""
    codes: tuple[str, ...]
    """Each group's flash code in the recording."""
    group_names: tuple[str, ...]

    @classmethod
    def of(cls, entry: DatasetEntry) -> Self:
        if entry.flash_groups:
            return cls._of_groups(entry.flash_groups, entry.matrix)
        if not (entry.matrix and entry.code_order):
            missing = "code_order" if entry.matrix else "matrix"
            raise InputError(f"P300 recordings need `{missing}`, or else `flash_groups`")
        return cls._of_lines(entry.matrix, entry.code_order)

    @classmethod
    def _of_lines(cls, matrix: Sequence[Sequence[str]], code_order: str) -> Self:
        """The groups are the rows, then the columns."""
        n_rows, n_columns = len(matrix), len(matrix[0])
        if min(n_rows, n_columns) < 2:
            raise InputError("`matrix` needs two rows and two columns, or else give `flash_groups`")
        row, column = np.divmod(np.arange(n_rows * n_columns), n_columns)
        lit = np.vstack(
            [np.arange(n_rows)[:, None] == row, np.arange(n_columns)[:, None] == column]
        )
        codes = np.roll(1 + np.arange(len(lit)), n_rows if code_order == "columns_first" else 0)
        names = [f"R{n + 1}" for n in range(n_rows)] + [f"C{n + 1}" for n in range(n_columns)]
        keys = tuple(key for line in matrix for key in line)
        return cls(keys, n_columns, lit, tuple(map(str, codes)), tuple(names))

    @classmethod
    def _of_groups(
        cls, groups: Mapping[str, Sequence[str]], matrix: Sequence[Sequence[str]] | None
    ) -> Self:
        flashed = sorted({key for group in groups.values() for key in group})
        keys = [key for line in matrix for key in line] if matrix else flashed
        if odd := sorted(set(keys) ^ set(flashed)):
            raise InputError(f"`matrix` and `flash_groups` do not both have {listed(odd)}")
        if not 2 <= len(keys) <= MAX_CHARACTERS:
            raise InputError(f"`flash_groups` should light 2 to {MAX_CHARACTERS} different keys")
        lit = np.array([np.isin(keys, list(group)) for group in groups.values()])
        n_columns = len(matrix[0]) if matrix else math.ceil(math.sqrt(len(keys)))
        return cls(tuple(keys), n_columns, lit, tuple(groups), tuple(groups))

    @property
    def n_groups(self) -> int:
        """Flashes in a round."""
        return len(self.lit)

    def lit_by(self, groups: IntArray) -> list[str]:
        """The keys that these groups light, and no other does."""
        wanted = np.isin(np.arange(self.n_groups), groups)
        return [self.characters[key] for key in np.flatnonzero((wanted == self.lit.T).all(axis=1))]

    def notes(self) -> list[str]:
        together = self.lit.T.astype(int) @ self.lit
        never_alone = (together == self.lit.sum(axis=0)[:, None]) & ~np.eye(
            len(together), dtype=bool
        )
        pairs = [
            f"'{self.characters[a]}' without '{self.characters[b]}'"
            for a, b in np.argwhere(never_alone)
        ]
        lowered = (
            "No decoder can tell those apart, which lowers the user's and the attacker's scores."
        )
        return [f"`flash_groups` never lights {listed(pairs)}. {lowered}"] if pairs else []
