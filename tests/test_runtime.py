"""Choosing the device, on a stand-in for a GPU that torch has no kernels for."""

import pytest
import torch

import bcirobust as br
from bcirobust.errors import InputError
from bcirobust.runtime import select_device
from bcirobust.workflow import preloading


@pytest.fixture
def old_gpu(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution\nmore")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)


def test_auto_takes_the_processor_and_says_why(old_gpu, caplog):
    assert select_device("auto").type == "cpu"
    assert "cannot use the GPU: CUDA error: no kernel image" in caplog.text


def test_auto_does_not_try_the_gpu_for_p300(old_gpu, caplog):
    sizes = {"n_channels": 4, "n_trials": 8, "n_repeats": 2}
    train, test = br.prepare(source="simulated", paradigm="p300", subjects=[1], **sizes)
    decoder = br.fit("lda", train)
    assert decoder.facing(test, "auto").device.type == "cpu"
    assert "GPU" not in caplog.text
    with pytest.raises(InputError, match="to run on a GPU"):
        decoder.facing(test, "cuda")


def test_the_networks_libraries_are_preloaded_only_where_there_is_no_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr(preloading, "GPU_DRIVER", tmp_path / "driver")
    assert "braindecode.models" in preloading.modules_for(["train"])
    preloading.GPU_DRIVER.touch()
    assert "braindecode.models" not in preloading.modules_for(["train"])


def test_cuda_is_refused_in_one_line(old_gpu):
    with pytest.raises(InputError, match=r"to run on a GPU, but torch .* for execution$"):
        select_device("cuda")
