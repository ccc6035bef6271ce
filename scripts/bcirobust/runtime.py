"""Where and how torch runs."""

import ctypes
import platform

import torch

from bcirobust.errors import InputError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def select_device(name: str) -> torch.device:
    """The device for the setting `auto`, `cpu` or `cuda`, made ready for repeatable work."""
    keep_freed_memory()
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise InputError("`device` is cuda, but this job sees no GPU")
    torch.backends.cudnn.deterministic = True
    torch.backends.cudnn.allow_tf32 = False
    return torch.device("cuda")


def keep_freed_memory() -> None:
    """Stop glibc from returning each large array to the kernel, only to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(_M_MMAP_MAX, 0)
