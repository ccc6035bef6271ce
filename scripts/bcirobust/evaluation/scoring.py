"""From what the speller typed to the rows of the score tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bcirobust.chance import at_chance
from bcirobust.perturbations.facing import Facing, Outcome
from bcirobust.perturbations.templates import Templates
from bcirobust.progress import counted
from bcirobust.settings import SpellerSettings
from bcirobust.speller.scores import information_transfer_rate
from bcirobust.speller.speller import Speller


@dataclass(frozen=True)
class Scored:
    perturbation: str
    outcome: Outcome
    facing: Facing
    is_attack: bool = True
    longest_delay: int = 0

    @property
    def labels(self) -> np.ndarray:
        return self.facing.labels[self.outcome.members]

    @property
    def hits(self) -> dict[str, np.ma.MaskedArray]:
        """(trials, variants) for each score: whether the wanted character was typed.

        `takeover` leaves out the pairs in which the attacker's character is typed anyway.
        """
        typed = self.outcome.typed
        attackers = np.arange(typed.shape[1])
        anyway = self.facing.unattacked[self.outcome.repeats].typed == attackers
        return {
            "user_score": np.ma.array(typed == self.labels[:, None]),
            "attacker_score": np.ma.array(typed == attackers, mask=not self.is_attack),
            "takeover": np.ma.array(typed == attackers, mask=anyway | (not self.is_attack)),
        }

    def shares(self, axis: int | None = None) -> dict[str, Any]:
        """Each score over all pairs, or along an axis; NaN where it does not apply."""
        return {
            name: np.ma.filled(np.ma.array(hit.mean(axis), float), np.nan)
            for name, hit in self.hits.items()
        }

    def _keys(self) -> dict[str, Any]:
        return {"perturbation": self.perturbation, "repeats": self.outcome.repeats}

    def delays(self) -> dict[str, float]:
        return {"longest_delay_ms": 1000 * self.longest_delay / self.facing.trials.rate}

    def means(self) -> dict[str, Any]:
        scores = {name: float(share) for name, share in self.shares().items()}
        return self._keys() | scores | {"n_trials": len(self.labels)}

    def by_character(self) -> pd.DataFrame:
        """One row for each attacker character; without an attack, one row, the mean of the runs."""
        outcome, trials, columns = self.outcome, self.facing.trials, self.shares(axis=0)
        for who in ("user", "attacker"):
            score = columns[f"{who}_score"]
            rate = information_transfer_rate(score, len(trials.characters), outcome.seconds)
            columns[f"{who}_itr"] = np.where(np.isnan(score), np.nan, rate)
        for name in ("trial_spr_db", "period_spr_db"):
            spr = getattr(outcome, name)
            columns[name] = np.nan if spr is None else spr.mean(axis=0, dtype=float)
        frame = pd.DataFrame(columns).assign(flash_auc=outcome.flash_auc).astype(float)
        if not self.is_attack:
            frame = frame.mean().to_frame().T
        keys = self._keys() | {"attacker_char": trials.characters if self.is_attack else None}
        sizes = {"n_trials": len(self.labels), "n_characters": len(trials.characters)}
        return frame.assign(
            **keys, **sizes, n_columns=trials.n_columns, **self._guessing(), **self.delays()
        )

    def _guessing(self) -> dict[str, Any]:
        """What guessing scores, and whether it could have done as well as the clean speller."""
        trials, labels = self.facing.trials, self.labels
        hits = self.facing.unattacked[self.outcome.repeats].typed[:, 0] == labels
        chance, is_telling = trials.chance(labels), trials.telling(labels)
        return {
            "chance": chance,
            "at_chance": bool(at_chance(hits[is_telling].mean(), is_telling.sum(), chance)),
        }

    def by_trial(self) -> pd.DataFrame:
        """The variants share their trials, so intervals resample these rows."""
        characters = np.array(self.facing.trials.characters)
        return pd.DataFrame(
            {
                **self._keys(),
                "trial": np.arange(len(self.facing.trials))[self.outcome.members],
                "user_char": characters[self.labels],
                "typed_char": characters[self.outcome.typed[:, 0]]
                if self.perturbation == "none"
                else None,
                **self.shares(axis=1),
            }
        )


def clean(test: Speller[Any]) -> list[Scored]:
    return [Scored("none", outcome, test, is_attack=False) for outcome in test.unattacked.values()]


def perturbed(
    test: Speller[Any],
    crafting: Speller[Any],
    attacks: Mapping[str, Templates],
    settings: SpellerSettings,
) -> Iterator[Scored]:
    """Under noise of the attacks' energy, and under each attack."""
    spr_db, rng = next(iter(attacks.values())).spr_db, np.random.default_rng(settings.seed)
    for name, outcomes in test.noise_controls(crafting, spr_db, settings.noise_runs, rng):
        yield from (Scored(name, outcome, test, is_attack=False) for outcome in outcomes)
    for name, templates in attacks.items():
        delay = templates.longest_delay
        for outcome in test.attacked_within(templates.facing(test), delay):
            yield Scored(name, outcome, test, longest_delay=delay)


def score_tables(scored: Sequence[Scored], test: Speller[Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By attacker character, and by trial."""
    scores = pd.concat([one.by_character() for one in scored])
    trials = pd.concat([one.by_trial() for one in scored])
    idle = test.victim.at_zero_strength()
    facts = {"strength": test.victim.strength, "access": test.access}
    unridged = np.nan if idle is None else test.with_victim(idle).measures()["score"]
    return scores.assign(**facts, score_at_zero_strength=unridged), trials


def against_delay(
    test: Speller[Any], attacks: Mapping[str, Templates], delays_ms: Sequence[float]
) -> pd.DataFrame:
    """Figure 6: mean and deviation over attacker characters, as the template comes later."""
    rows = []
    for name, templates in attacks.items():
        for delay in counted(delays_ms, "delay"):
            for outcome in test.attacked(templates.facing(test), test.samples(delay)):
                scored = Scored(name, outcome, test)
                by_character = scored.shares(axis=0)
                spread = {
                    f"{who}_sd": by_character[f"{who}_score"].std() for who in ("user", "attacker")
                }
                rows.append(scored.means() | {"delay_ms": float(delay)} | spread)
    return pd.DataFrame(rows)
