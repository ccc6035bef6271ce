"""A peer: moabb's cross-subject evaluation of braindecode's `EEGClassifier`, with our EEGNet's
sizes and number of steps. python moabb_sweep.py PATTERN CORES writes scores.csv here."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

os.environ.update(MNE_DATA=str(Path.cwd()), _MNE_FAKE_HOME_DIR=str(Path.cwd()))

import mne
import torch
from braindecode import EEGClassifier
from braindecode.models import EEGNet
from moabb.datasets.base import BaseDataset
from moabb.evaluations import CrossSubjectEvaluation
from moabb.paradigms import LeftRightImagery
from sklearn.pipeline import make_pipeline

from bcirobust.recordings.discovery import by_pattern
from bcirobust.settings import Recipe

TRIALS_EACH = 45


class LocalFiles(BaseDataset):
    def __init__(self, paths: Mapping[int, Sequence[str]]) -> None:
        events = {"left_hand": 1, "right_hand": 2}
        super().__init__(list(paths), 1, events, "LocalFiles", [0, 4], "imagery")
        self.paths = paths

    def data_path(self, subject: int, *_: Any, **__: Any) -> Sequence[str]:
        return self.paths[subject]

    def _get_single_subject_data(self, subject: int) -> dict[str, dict[str, Any]]:
        runs = [
            mne.io.read_raw(path, preload=True, verbose="error") for path in self.paths[subject]
        ]
        for raw in runs:
            raw.annotations.rename({"T1": "left_hand", "T2": "right_hand"})
        return {"0": {str(number): raw for number, raw in enumerate(runs)}}


def main(pattern: str, cores: int) -> None:
    paths = {int(name): [file.path for file in own] for name, own in by_pattern(pattern).items()}
    recipe = Recipe()
    network = recipe.networks["eegnet"]
    per_epoch = TRIALS_EACH * (len(paths) - 1) // recipe.batch_size
    classifier = EEGClassifier(
        EEGNet,
        optimizer=torch.optim.AdamW,
        lr=network.learning_rate,
        batch_size=recipe.batch_size,
        max_epochs=max(recipe.epochs_across, recipe.min_steps // per_epoch),
        train_split=None,
        verbose=0,
        **{f"module__{name}": value for name, value in network.arguments.items()},
    )
    low, high = recipe.band
    paradigm = LeftRightImagery(fmin=low, fmax=high, resample=recipe.rate, scorer="accuracy")
    evaluation = CrossSubjectEvaluation(
        paradigm, [LocalFiles(paths)], n_jobs=cores, hdf5_path=str(Path.cwd())
    )
    evaluation.process({"eegnet": make_pipeline(classifier)}).to_csv("scores.csv")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
