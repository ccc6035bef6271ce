"""`shortcuts`: what each part of a motor-imagery recording gives away."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from bcirobust.api.keywords import as_people, seeds_for_seed, settings_for, shared_channels
from bcirobust.errors import InputError
from bcirobust.imagery.controls import Controls
from bcirobust.progress import showing
from bcirobust.recordings.trials import Recorded
from bcirobust.reporting.tables import shortcuts as tables
from bcirobust.reporting.tables.files import marked
from bcirobust.runtime import keeping_random_state, select_device
from bcirobust.settings import Device


def shortcuts(
    trials: Sequence[Recorded], *, device: Device = "auto", progress: bool = False, **settings: Any
) -> pd.DataFrame:
    """The control decoders' accuracies: rows of `imagery_shortcuts`.

    `trials` lists the training and test trials of one person or of several, as `prepare` gives
    them. `settings` are `protocols`, `seed` and `recipe_settings`, of which `control` is used.
    """
    people = as_people(trials)
    if people[0].paradigm != "imagery":
        raise InputError("shortcuts are looked for in motor imagery")
    parts = {(own.subject, bool(part)) for own in people for part in own.is_test}
    if len(parts) < 2 * len(names := {subject for subject, _ in parts}):
        raise InputError("`trials` should hold each person's training and test trials")
    used = ["protocols", "seeds", "recipe_settings"]
    chosen = settings_for(people[0], seeds_for_seed(settings), used)
    scored = chosen.protocols if len(names) > 1 else ["within"]
    recipe, source = chosen.recipe_settings["control"], people[0].reading.entry.source
    controls = Controls(people, shared_channels(people), recipe, chosen.seed, select_device(device))
    with showing(progress), keeping_random_state():
        predictions = controls.predictions(
            list(dict.fromkeys(p.removesuffix("_all") for p in scored))
        )
    keys = {"dataset": source, "simulated": people[0].reading.simulated}
    return tables.shortcuts(marked(predictions, keys), {source: {"protocols": scored}})
