"""A control: the attacker's frequency as a plain sinusoid, the same in every channel."""

import numpy as np
from torch import Tensor

from bcirobust.settings import SsvepSettings
from bcirobust.speller.ssvep.speller import SsvepSpeller


def craft(speller: SsvepSpeller, spr_db: float, settings: SsvepSettings) -> Tensor:
    frequencies = speller.trials.frequencies
    return speller.scaled(speller.sinusoids(frequencies, np.zeros_like(frequencies)), spr_db)
