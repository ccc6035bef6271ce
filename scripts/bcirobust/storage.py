"""Stored files. None holds a pickle, and each says which format version it has."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, TypeVar, get_origin

import numpy as np

from bcirobust.errors import InputError

FORMAT = 2

Record = TypeVar("Record")


def check_format(path: str, stored: Mapping[str, Any]) -> None:
    if stored["format"] > FORMAT:
        raise InputError(f"{path}: written by a later bcirobust (format {stored['format']})")


def save_arrays(path: str, **arrays: Any) -> None:
    np.savez(path, format=FORMAT, allow_pickle=False, **arrays)


def load_arrays(path: str) -> dict[str, Any]:
    """The file's arrays by name, with scalars as Python values."""
    with np.load(path) as file:
        stored = {name: array if array.ndim else array.item() for name, array in file.items()}
    check_format(path, stored)
    return stored


def field_values(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def save_record(path: str, record: Any) -> None:
    """Write a dataclass of arrays, scalars and tuples as `.npz`."""
    save_arrays(path, **field_values(record))


def load_record(path: str, kind: type[Record]) -> Record:
    stored = load_arrays(path)
    members: Iterable[Any] = fields(kind)  # type: ignore[arg-type]
    return kind(
        **{
            m.name: tuple(stored[m.name].tolist())
            if get_origin(m.type) is tuple
            else stored[m.name]
            for m in members
        }
    )
