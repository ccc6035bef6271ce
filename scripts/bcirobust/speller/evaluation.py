"""From what the speller typed to the rows of the score tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from bcirobust.speller.scores import information_transfer_rate
from bcirobust.speller.speller import Outcome, Speller
from bcirobust.speller.templates import Templates
from bcirobust.speller.trials import SpellerTrials


@dataclass(frozen=True)
class Scored:
    perturbation: str
    outcome: Outcome
    trials: SpellerTrials
    is_attack: bool = True

    @property
    def labels(self) -> np.ndarray:
        return self.trials.labels[self.outcome.members]

    @property
    def hits(self) -> dict[str, np.ndarray]:
        """(trials, variants): whether the user's, and the attacker's, character was typed."""
        typed = self.outcome.typed
        attacker = (
            typed == np.arange(typed.shape[1]) if self.is_attack else np.full(typed.shape, np.nan)
        )
        return {"user": typed == self.labels[:, None], "attacker": attacker}

    def _keys(self) -> dict[str, Any]:
        return {"perturbation": self.perturbation, "repeats": self.outcome.repeats}

    def means(self) -> dict[str, Any]:
        scores = {f"{who}_score": float(hit.mean()) for who, hit in self.hits.items()}
        return self._keys() | scores | {"n_trials": len(self.labels)}

    def by_character(self) -> pd.DataFrame:
        """One row for each attacker character; without an attack, one row, the mean of the runs."""
        outcome, characters, columns = self.outcome, self.trials.characters, {}
        for who, hits in self.hits.items():
            score = columns[f"{who}_score"] = hits.mean(axis=0)
            rate = information_transfer_rate(score, len(characters), outcome.seconds)
            columns[f"{who}_itr"] = np.where(np.isnan(score), np.nan, rate)
        for name in ("trial_spr_db", "period_spr_db"):
            spr = getattr(outcome, name)
            columns[name] = np.nan if spr is None else spr.mean(axis=0, dtype=float)
        frame = pd.DataFrame(columns).assign(flash_auc=outcome.flash_auc).astype(float)
        if not self.is_attack:
            frame = frame.mean().to_frame().T
        keys = self._keys() | {"attacker_char": characters if self.is_attack else None}
        sizes = {"n_trials": len(self.labels), "n_characters": len(characters)}
        return frame.assign(**keys, **sizes, n_columns=self.trials.n_columns)

    def by_trial(self) -> pd.DataFrame:
        """The variants share their trials, so intervals resample these rows."""
        typed = np.array(self.trials.characters)[self.outcome.typed[:, 0]]
        return pd.DataFrame(
            {
                **self._keys(),
                "trial": np.arange(len(self.trials))[self.outcome.members],
                "user_char": np.array(self.trials.characters)[self.labels],
                "typed_char": typed if self.perturbation == "none" else None,
                **{f"{who}_score": hits.mean(axis=1) for who, hits in self.hits.items()},
            }
        )


def evaluate(
    test: Speller[Any],
    crafting: Speller[Any],
    attacks: Mapping[str, Templates],
    *,
    noise_runs: int,
    seed: int,
) -> Iterator[Scored]:
    """Clean, under noise of the attacks' energy, and under each attack."""
    spr_db = next(iter(attacks.values())).spr_db
    noise = test.baselines(crafting, spr_db, noise_runs, np.random.default_rng(seed))
    for name, outcomes in [("none", test.clean()), *noise]:
        yield from (Scored(name, outcome, test.trials, is_attack=False) for outcome in outcomes)
    for name, templates in attacks.items():
        yield from (Scored(name, o, test.trials) for o in test.attacked(templates.facing(test)))


def against_delay(
    test: Speller[Any], attacks: Mapping[str, Templates], delays_ms: Sequence[float]
) -> pd.DataFrame:
    """Figure 6: mean and deviation over attacker characters, as the template comes later."""
    rows = []
    for name, templates in attacks.items():
        for delay in tqdm(delays_ms, unit="delay"):
            for outcome in test.attacked(templates.facing(test), test.samples(delay)):
                scored = Scored(name, outcome, test.trials)
                spread = {f"{who}_sd": hit.mean(axis=0).std() for who, hit in scored.hits.items()}
                rows.append(scored.means() | {"delay_ms": float(delay)} | spread)
    return pd.DataFrame(rows)
