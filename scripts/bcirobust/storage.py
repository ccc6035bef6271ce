"""Stored arrays. None holds a pickle, and each file says which format version it has."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, get_origin

import numpy as np
from pydantic import BaseModel

from bcirobust.errors import InputError

FORMAT = 2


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
    """Write a dataclass of arrays, scalars, tuples and settings as `.npz`."""
    values = field_values(record)
    texts = {name: v.model_dump_json() for name, v in values.items() if isinstance(v, BaseModel)}
    save_arrays(path, **values | texts)


def load_record[Record](path: str, kind: type[Record]) -> Record:
    stored = load_arrays(path)
    members: Iterable[Any] = fields(kind)  # type: ignore[arg-type]
    return kind(**{m.name: _restored(stored[m.name], m.type) for m in members if m.name in stored})


def _restored(value: Any, kind: Any) -> Any:
    if get_origin(kind) is tuple:
        return tuple(value.tolist())
    return kind.model_validate_json(value) if hasattr(kind, "model_validate_json") else value
