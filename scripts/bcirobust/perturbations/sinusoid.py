"""A control: the attacker's frequency as a plain sinusoid, the same in every channel."""

from collections.abc import Sequence

import numpy as np

from bcirobust.perturbations.facing import Crafted
from bcirobust.settings import SsvepSettings
from bcirobust.speller.ssvep.speller import SsvepSpeller


def craft(speller: SsvepSpeller, budgets: Sequence[float], settings: SsvepSettings) -> Crafted:
    frequencies = speller.trials.frequencies
    waves = speller.sinusoids(frequencies, np.zeros_like(frequencies))
    return {budget: speller.scaled(waves, budget) for budget in budgets}
