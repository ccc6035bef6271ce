"""The `margin` attack and its variants, for any decoder of any paradigm.

Like every attack, they give the templates for each of the budgets, which are trial SPRs in dB.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bcirobust.access import GRADIENTS
from bcirobust.perturbations.descent import Descent
from bcirobust.perturbations.facing import Crafted, Facing
from bcirobust.perturbations.queries import search
from bcirobust.settings import AnySettings, SpellerSettings
from bcirobust.speller.speller import Speller


def craft(facing: Facing, budgets: Sequence[float], settings: AnySettings) -> Crafted:
    return optimised(facing, budgets, descent_of(settings))


def craft_with_jitter(
    speller: Speller[Any], budgets: Sequence[float], settings: SpellerSettings
) -> Crafted:
    descent = replace(
        descent_of(settings), longest_delay=longest_delay("jitter", speller, settings)
    )
    return optimised(speller, budgets, descent)


def longest_delay(attack: str, speller: Any, settings: Any) -> int:
    """In samples: the attack is crafted, and scored, over delays from none up to this."""
    if attack != "jitter":
        return 0
    return min(speller.samples(max(settings.delays_ms)), speller.coverable_delay)


def descent_of(settings: AnySettings) -> Descent:
    return Descent(settings.steps, settings.seed, settings.template_seconds)


def optimised(facing: Facing, budgets: Sequence[float], descent: Descent) -> Crafted:
    if facing.access == GRADIENTS:
        return descent.along(facing, budgets)
    return search(facing, budgets, descent)
