"""Templates on disk, in the recording's own unit, and their use on other people."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from torch import Tensor

from bcirobust.arrays import FloatArray
from bcirobust.perturbations.margin import longest_delay
from bcirobust.registry import ATTACKS, SPELLERS
from bcirobust.settings import SpellerSettings
from bcirobust.speller.speller import Speller
from bcirobust.speller.trials import SpellerTrials
from bcirobust.storage import load_record


@dataclass(frozen=True)
class Templates:
    templates: FloatArray
    """(templates, channels, samples): one for P300, one for each character for SSVEP."""
    characters: tuple[str, ...]
    channels: tuple[str, ...]
    rate: float
    unit: str
    scale: FloatArray
    """(channels,): what the victim's preprocessing divides by."""
    spr_db: float
    """The budget: trial SPR on the crafting trials."""
    simulated: bool
    longest_delay: int = 0
    """In samples. They are made for delays from none up to this."""

    @classmethod
    def of(cls, crafted: Tensor, trials: SpellerTrials, spr_db: float, simulated: bool) -> Self:
        templates = crafted.cpu().numpy() * trials.scale[:, None]
        known = trials.characters, trials.channels, trials.rate, trials.unit, trials.scale
        return cls(templates, *known, spr_db, simulated)

    @classmethod
    def crafted(
        cls, attack: str, speller: Speller[Any], settings: SpellerSettings, simulated: bool
    ) -> Self:
        """At the budget of the score table."""
        paradigm = speller.trials.paradigm
        spr_db = SPELLERS[paradigm].budget.load()(speller, settings)
        templates = ATTACKS[paradigm][attack].load()(speller, [spr_db], settings)[spr_db]
        made = cls.of(templates, speller.trials, spr_db, simulated)
        return replace(made, longest_delay=longest_delay(attack, speller, settings))

    @classmethod
    def load(cls, path: str) -> Self:
        return load_record(path, cls)

    def facing(self, speller: Speller[Any]) -> Tensor:
        """In the scale of the speller's trials, which may be another person's."""
        return carried_over(
            speller.tensor(self.templates / self.scale[:, None]), self, speller.trials
        )


def load_by_attack(paths: Iterable[str]) -> dict[str, Templates]:
    return {Path(path).stem: Templates.load(path) for path in paths}


def mismatch(source: Templates | SpellerTrials, target: SpellerTrials) -> str:
    """Why templates cannot be carried over, if so."""
    if source.rate != target.rate:
        return "the sampling rates differ"
    if source.characters != target.characters:
        return "the keyboards differ"
    return "" if set(source.channels) & set(target.channels) else "no channel name in common"


def carried_over(
    templates: Tensor, source: Templates | SpellerTrials, target: SpellerTrials
) -> Tensor:
    """On the target's channels, matched by name; zero on those that the source lacks."""
    same = np.array(target.channels)[:, None] == np.array(source.channels)
    return templates.new_tensor(same) @ templates
