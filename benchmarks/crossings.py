"""How far a study's `margin` curves lie from the first release's, at equal energy."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from bcirobust.speller.decoder import SpellerDecoder
from bcirobust.speller.scores import spr_at_score

LEVELS = 0.5, 0.9


def changes(ours: Path, released: Path) -> pd.Series:
    """In dB, by subject, repeats and level, from the folders of two studies with one victim."""
    today = _crossings(ours)
    shifts = {name: _mean_over_median(ours, name) for name in today.index.unique("subject")}
    return today + today.index.get_level_values("subject").map(shifts) - _crossings(released)


def _crossings(study: Path) -> pd.Series:
    curves = pd.read_parquet(study / "tables/speller_curves.parquet")
    margin = curves.query("perturbation == 'margin'").fillna({"repeats": 0})
    found = {
        (str(subject), repeats, level): spr_at_score(
            curve.trial_spr_db, curve.attacker_score, level
        )
        for (subject, repeats), curve in margin.groupby(["subject", "repeats"])
        for level in LEVELS
    }
    return pd.Series(found).rename_axis(["subject", "repeats", "level"])


def _mean_over_median(study: Path, subject: str) -> float:
    """Of the training trials' energy, in dB. The release set its budgets against the mean."""
    (checkpoint,), (train,) = (
        study.glob(pattern)
        for pattern in (f"models/*/*/{subject}.pt", f"work/*/{subject}/train.npz")
    )
    facing = SpellerDecoder.load(checkpoint).facing_file(train, "cpu")
    at_zero = facing.attacked(
        facing.scaled(facing.blank().normal_(generator=torch.manual_seed(0)), 0)
    )[-1].trial_spr_db
    return float(10 * np.log10(np.mean(10 ** (np.asarray(at_zero) / 10))))
