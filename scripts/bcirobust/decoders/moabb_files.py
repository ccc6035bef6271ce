"""moabb's pipeline files."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from moabb.pipelines.utils import create_pipeline_from_config
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from bcirobust.arrays import FloatArray
from bcirobust.decoders.classifier import Task
from bcirobust.errors import InputError
from bcirobust.filters import band_pass
from bcirobust.validation import load_yaml

_IMAGERY_BANK = [(low, low + 4) for low in range(8, 32, 4)]


def read_pipeline(path: str, task: Task) -> Any:
    """With the grid search and the filter bank that moabb would put around it."""
    described = load_yaml(path)
    if not (isinstance(described, dict) and "pipeline" in described):
        raise InputError(f"{path}: has no key `pipeline`, as moabb's files do")
    pipeline = create_pipeline_from_config(described["pipeline"])
    if grid := described.get("param_grid"):
        pipeline = GridSearchCV(pipeline, grid, cv=3)
    paradigms = described.get("paradigms")
    if not (paradigms and all(name.startswith("FilterBank") for name in paradigms)):
        return pipeline
    bands = [(hertz - 0.5, hertz + 0.5) for hertz in task.frequencies] or _IMAGERY_BANK
    bank = FunctionTransformer(filter_bank, kw_args={"bands": bands, "rate": task.rate})
    return make_pipeline(bank, pipeline)


def filter_bank(signals: FloatArray, bands: Sequence[Sequence[float]], rate: float) -> FloatArray:
    """(n, channels, samples, bands). Checkpoints name this function, so it stays where it is."""
    return np.stack([band_pass(signals, band, rate) for band in bands], axis=-1)
