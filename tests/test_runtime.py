"""Choosing the device, on a stand-in for a GPU that torch has no kernels for."""

import pytest
import torch

from bcirobust.errors import InputError
from bcirobust.runtime import select_device


@pytest.fixture
def old_gpu(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution\nmore")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)


def test_auto_takes_the_processor_and_says_why(old_gpu, caplog):
    assert select_device("auto").type == "cpu"
    assert "cannot use the GPU: CUDA error: no kernel image" in caplog.text


def test_cuda_is_refused_in_one_line(old_gpu):
    with pytest.raises(InputError, match=r"to run on a GPU, but torch .* for execution$"):
        select_device("cuda")
