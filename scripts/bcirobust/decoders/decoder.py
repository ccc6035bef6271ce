"""A fitted decoder with its front end: stored, loaded and asked as one thing."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
import torch

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.decoders.guard import Guard
from bcirobust.errors import InputError, reading
from bcirobust.recordings.entry import SPLIT_KEYS, DatasetEntry
from bcirobust.recordings.reading import Reading
from bcirobust.recordings.trials import Recorded
from bcirobust.storage import FORMAT, check_format
from bcirobust.validation import as_keywords, validated

if TYPE_CHECKING:
    from bcirobust.recordings.given import Given
    from bcirobust.recordings.recording import Recording

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Decoder[Trials: Recorded](ABC):
    """Made by `bcirobust.fit` or `bcirobust.load`."""

    name: str
    reading: Reading
    """Of the trials that it was fitted on."""
    fitted_on: tuple[str, ...] = field(default=(), kw_only=True)
    """Those trials' digests, where a caller has chosen them."""
    guard: Guard | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        return f"<{self.paradigm} decoder {self.name}>"

    @property
    def paradigm(self) -> str:
        return str(self.reading.entry.paradigm)

    def predict(self, source: Trials | Given, **keys: Any) -> pd.DataFrame:
        """A row for each sound trial, with the class or character in the column `predicted`.

        `source` is trials, a path, an MNE object, or a list of one person's runs. Recordings are
        read as those were that the decoder was fitted on; `keys` are a dataset entry's, and change
        that. Trials that have to be left out are named in a warning.
        """
        if isinstance(source, Recorded):
            if keys:
                raise InputError(f"these trials are read already, so `{next(iter(keys))}` is idle")
            trials: Any = source
        else:
            trials = self._read_new(source, keys)
            for note in trials.notes:
                warnings.warn(note, stacklevel=2)
        self.check(trials)
        return self._predict(trials)

    def check(self, trials: Any) -> None:
        if not isinstance(trials, Recorded):
            raise InputError(f"expected trials from `prepare`, and got {type(trials).__name__}")
        if trials.paradigm != self.paradigm:
            raise InputError(f"{self.name} decodes {self.paradigm}, and not {trials.paradigm}")

    def repaired(self, trials: Trials) -> Trials:
        return self.guard(trials) if self.guard else trials

    def _read_new(self, given: Given, keys: Mapping[str, Any]) -> Trials:
        from bcirobust.recordings.given import like_before

        stored = self.reading.entry.plain() | {"source": "recordings"}
        if keys.keys() & SPLIT_KEYS:
            stored = {key: value for key, value in stored.items() if key not in SPLIT_KEYS}
        with as_keywords():
            entry = validated(DatasetEntry, stored | dict(keys), "predict")
        return self._read(like_before(given, entry, "events_file" in keys), entry)

    def save(self, path: PathLike, **facts: Any) -> None:
        """Write a checkpoint, which `bcirobust.load` opens. `facts` are stored beside it."""
        shared = {"format": FORMAT, "name": self.name, "reading": self.reading.plain()}
        checkpoint = (
            shared
            | {"simulated": self.reading.simulated, "fitted_on": self.fitted_on}
            | self._checkpoint()
            | facts
        )
        checkpoint["guard"] = self.guard and self.guard.stored()
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        torch.save(checkpoint, path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return cls.restore(read_checkpoint(path))

    @classmethod
    @abstractmethod
    def restore(cls, checkpoint: Mapping[str, Any]) -> Self: ...

    @abstractmethod
    def inputs(self, trials: Trials) -> tuple[FloatArray, IntArray]:
        """What its front end makes of the trials: (n, channels, samples), and their labels.

        That is a flash's epoch for P300, a window for SSVEP, and a trial for imagery.
        """

    @abstractmethod
    def measures(self, trials: Trials) -> dict[str, Any]:
        """Its `score` on labelled trials, for P300 its `flash_auc`, and the last of these
        `by_trial`."""

    @abstractmethod
    def _checkpoint(self) -> dict[str, Any]: ...

    @abstractmethod
    def _read(self, recordings: Iterable[Recording], entry: DatasetEntry) -> Trials: ...

    @abstractmethod
    def _predict(self, trials: Trials) -> pd.DataFrame: ...


def read_checkpoint(path: PathLike) -> dict[str, Any]:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file")
    with reading(str(path), "a checkpoint"):
        checkpoint = torch.load(path, weights_only=True, map_location="cpu")
    is_ours = isinstance(checkpoint, dict) and "format" in checkpoint
    if not (is_ours and checkpoint.keys() & {"reading", "preprocessing"}):
        raise InputError(f"{path}: is not a decoder that bcirobust has saved")
    check_format(str(path), checkpoint)
    return checkpoint
