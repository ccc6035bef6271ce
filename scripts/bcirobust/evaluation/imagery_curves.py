"""A motor-imagery decoder's scores against the energy budget."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bcirobust.evaluation.curves import can_take_over, swept
from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.imagery.facing import ImageryFacing
from bcirobust.imagery.trials import RecordedImagery
from bcirobust.settings import ImagerySettings

CRAFTING_TRIALS = 720
"""At most: each person's first ones."""


def attacked_trials(
    decoder: ImageryDecoder,
    training: Sequence[RecordedImagery],
    scored: RecordedImagery,
    settings: ImagerySettings,
) -> pd.DataFrame:
    """A row for each budget and scored trial, with its means over the attacker's classes."""
    each = -(-CRAFTING_TRIALS // len(training))
    crafting = ImageryFacing(decoder, [own.take(slice(each)) for own in training])
    test = ImageryFacing(decoder, [scored], crafting.signal_energy)
    curve = swept("margin", crafting, test, settings)
    facts = {
        "trial": np.arange(len(scored)),
        "is_test": scored.is_test,
        "label": scored.named(scored.labels),
        "is_right": test.unattacked[None].typed[:, 0] == test.labels,
        "margin_works": can_take_over(curve, crafting, test, settings),
    }
    frames = [
        pd.DataFrame(facts | point.scored[0].shares(axis=1) | point.columns) for point in curve
    ]
    return pd.concat(frames, ignore_index=True)
