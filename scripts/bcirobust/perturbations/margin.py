"""The `margin` attack and its variants, for any decoder of any paradigm."""

from dataclasses import replace
from typing import Any

from torch import Tensor

from bcirobust.access import GRADIENTS
from bcirobust.perturbations.descent import Descent
from bcirobust.perturbations.facing import Facing
from bcirobust.perturbations.queries import search
from bcirobust.settings import AnySettings, SpellerSettings
from bcirobust.speller.speller import Speller


def craft(facing: Facing, spr_db: float, settings: AnySettings) -> Tensor:
    return optimised(facing, spr_db, descent_of(settings))


def craft_with_jitter(speller: Speller[Any], spr_db: float, settings: SpellerSettings) -> Tensor:
    longest_delay = speller.samples(max(settings.delays_ms))
    return optimised(speller, spr_db, replace(descent_of(settings), longest_delay=longest_delay))


def descent_of(settings: AnySettings) -> Descent:
    return Descent(settings.steps, settings.seed, settings.template_seconds)


def optimised(facing: Facing, spr_db: float, descent: Descent) -> Tensor:
    if facing.access == GRADIENTS:
        return descent.against(facing, spr_db)
    return search(facing, spr_db, descent)
