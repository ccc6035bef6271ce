"""Where and how torch runs."""

import ctypes
import logging
import platform
from contextlib import AbstractContextManager

import torch

from bcirobust.errors import InputError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def select_device(name: str) -> torch.device:
    """The device for the setting `auto`, `cpu` or `cuda`, made ready for repeatable work."""
    keep_freed_memory()
    if name == "cpu":
        return torch.device("cpu")
    if obstacle := _why_no_gpu():
        if name == "cuda":
            raise InputError(f"this job is to run on a GPU, but {obstacle}")
        if torch.cuda.is_available():
            logging.warning(f"This job runs on the processor, since {obstacle}")
        return torch.device("cpu")
    torch.backends.cudnn.deterministic = True
    torch.backends.cudnn.allow_tf32 = False
    return torch.device("cuda")


def _why_no_gpu() -> str:
    """torch sees a GPU that is too old or too new for it, and fails only at its first kernel."""
    if not torch.cuda.is_available():
        return "it sees none"
    try:
        (torch.ones(2, device="cuda") + 1).sum().item()
    except RuntimeError as error:
        return f"torch {torch.__version__} cannot use the GPU: {str(error).splitlines()[0]}"
    return ""


def keeping_random_state() -> AbstractContextManager[None]:
    """Seeding torch seeds every GPU too, so the caller gets those back as well."""
    n_gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return torch.random.fork_rng(devices=range(n_gpus))


def keep_freed_memory() -> None:
    """Stop glibc from returning each large array to the kernel, only to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(_M_MMAP_MAX, 0)
