"""Users' own objects as bytes. Unlike the rest of a checkpoint, these hold code."""

import copyreg
import io
import marshal
import pickle
import sysconfig
from types import CodeType
from typing import Any

import cloudpickle
import torch
from torch import Tensor, nn
from torch.nn.utils.parametrize import is_parametrized

from bcirobust.errors import InputError

PYTHON = sysconfig.get_python_version()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return _code, (marshal.dumps(value), PYTHON)
        # torch refuses a layer with a constraint, as braindecode's have, since its class has no
        # name to import. cloudpickle stores such a class whole.
        if isinstance(value, nn.Module) and is_parametrized(value):
            return copyreg.__newobj__, (type(value),), vars(value)  # type: ignore[attr-defined]
        return super().reducer_override(value)


def _code(bytecode: bytes, python: str) -> CodeType:
    """Another Python's bytecode would crash this one. Checkpoints name this function."""
    if python != PYTHON:
        raise InputError(
            f"this checkpoint holds code for Python {python}, and this is {PYTHON}: open it there, "
            "or fit it again"
        )
    return marshal.loads(bytecode)


def packed(value: Any) -> Tensor:
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return torch.frombuffer(bytearray(file.getvalue()), dtype=torch.uint8)


def unpacked(octets: Tensor) -> Any:
    return pickle.loads(octets.numpy().tobytes())
