"""From a design to the user's own object: built, and loaded if it is trained."""

import copy
import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from torch import nn

from bcirobust.decoders.classifier import Task
from bcirobust.decoders.design import Design
from bcirobust.errors import DecoderError, blaming

_TORCH_FILES = (".pt", ".pth", ".ckpt")
_STATE_KEYS = ("state_dict", "model_state_dict", "model")


def imported(design: Design) -> Any:
    """What the caller gave, or what `module:name` stands for; else None."""
    if not design.import_path:
        return design.given
    with blaming(design.name, f"importing {design.import_path}"):
        return resolve_name(design.import_path)


def built(design: Design, task: Task, subject: str) -> Any:
    """A new object each time, so that fitting changes nothing of the user's."""
    source = imported(design)  # first, since a trained file may need its classes
    if not (path := design.trained_file(subject)):
        return _new(design, source, task)
    if not Path(path).is_file():
        raise DecoderError(design.name, f"its `trained` file {path} does not exist")
    with blaming(design.name, f"loading {path}"):
        stored = _load(path)
    if not isinstance(stored, Mapping):
        return stored
    if source is None:
        raise DecoderError(design.name, f"{path} holds only weights, so it needs a `build`")
    module = _new(design, source, task)
    weights = next((stored[key] for key in _STATE_KEYS if key in stored), stored)
    with blaming(design.name, f"loading {path}"):
        module.load_state_dict(weights)
    return module


def _load(path: str) -> Any:
    if path.endswith(_TORCH_FILES):
        return torch.load(path, map_location="cpu", weights_only=False)
    import joblib

    return joblib.load(path)


def _new(design: Design, source: Any, task: Task) -> Any:
    with blaming(design.name, "building it"):
        if design.pipeline_file:
            from bcirobust.decoders.moabb_files import read_pipeline

            return read_pipeline(design.pipeline_file, task)
        if inspect.isclass(source) or (callable(source) and not _is_model(source)):
            return source(**_sizes_for(source, task) | design.entry.arguments)
        return copy.deepcopy(source)


def _is_model(value: Any) -> bool:
    return isinstance(value, nn.Module) or hasattr(value, "predict")


def _sizes_for(build: Callable[..., Any], task: Task) -> dict[str, Any]:
    """The facts that `build` asks for by name, and has no value of its own for."""
    facts = {
        **dict.fromkeys(["n_chans", "n_channels"], len(task.channels)),
        **dict.fromkeys(["n_times", "n_samples"], task.n_samples),
        **dict.fromkeys(["n_outputs", "n_classes"], len(task.classes)),
        **dict.fromkeys(["sfreq", "rate"], task.rate),
        "frequencies": list(task.frequencies) or None,
    }
    signature = inspect.signature(build, annotation_format=Format.FORWARDREF)
    return {
        name: facts[name]
        for name, parameter in signature.parameters.items()
        if name in facts and (parameter.default is None or parameter.default is parameter.empty)
    }
