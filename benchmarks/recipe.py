"""The imagery recipe beside the first release's, on all trials of new `eegmmidb` subjects:
python benchmarks/recipe.py RECORDINGS [first|tuned] [all|motor|templates].

It prints means over three seeds: the accuracy on all channels and on the motor ones, and the SPR at
which `margin` takes over half. An ensemble's members are the very networks that `tuned` gives, so
they are scored too.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

import bcirobust as br
from bcirobust.decoders.design import Design
from bcirobust.evaluation.scoring import Scored
from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.imagery.facing import ImageryFacing
from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.groups import in_groups
from bcirobust.imagery.regions import channels_of
from bcirobust.imagery.training import Training
from bcirobust.perturbations.descent import Descent
from bcirobust.recordings.discovery import by_pattern
from bcirobust.runtime import select_device
from bcirobust.settings import ImagerySettings, Recipe
from bcirobust.speller.scores import spr_at_score

SEEDS, RECIPE = (0, 1, 2), Recipe()
N_VALIDATION = 8
"""The first so many subjects' scores chose the recipe. The others' were not looked at."""
BUDGETS = {"first": [39, 42, 45, 48, 51], "tuned": [30, 33, 36, 39, 42]}


def front_end_of(version: str, channels: Sequence[str]) -> FrontEnd:
    if version == "first":  # its alignment had neither a floor nor a limit on outliers
        return FrontEnd(sorted(channels), RECIPE.band, RECIPE.rate, "aligned")
    return FrontEnd.of(Design.named("eegnet"), RECIPE, channels, RECIPE.rate)


def accuracies(people: Sequence[Any], version: str, channels: Sequence[str]) -> pd.DataFrame:
    design = Design.named("eegnet" if version == "first" else "ensemble")
    trials, rows = front_end_of(version, channels).pooled(people), []
    training = Training(design, RECIPE, True, select_device("cpu"))
    for seed, (place, subject) in product(SEEDS, enumerate(dict.fromkeys(trials.subjects))):
        own = trials.take(trials.subjects == subject)
        trained = training.train(trials.take(trials.subjects != subject), seed)
        members = zip(RECIPE.members, getattr(trained, "members", ()), strict=False)
        for name, classifier in {design.name: trained, **dict(members)}.items():
            accuracy = (classifier.decisions(own.signals)[0] == own.labels).mean()
            rows.append((name, seed, place >= N_VALIDATION, accuracy))
    table = pd.DataFrame(rows, columns=["model", "seed", "is_blind", "accuracy"])
    means = table.pivot_table("accuracy", "model", "is_blind", margins=True).drop("All")
    spread = table.groupby(["model", "seed"]).accuracy.mean().groupby("model").std()
    return means.assign(seed_sd=spread).round(3)


def takeovers(people: Sequence[Any], version: str) -> Iterator[tuple[bool, float, float, float]]:
    """Subjects are held out in four groups."""
    front_end, steps = (
        front_end_of(version, people[0].channels),
        ImagerySettings.model_fields["steps"].default,
    )
    trials = front_end.pooled(people)
    subjects = list(dict.fromkeys(trials.subjects))
    training = Training(Design.named("eegnet"), RECIPE, True, select_device("cpu"))
    for seed, group in product(SEEDS, in_groups(subjects, 4)):
        known = trials.take(~np.isin(trials.subjects, group))
        decoder = replace(ImageryDecoder.fit(training, known, version, seed), front_end=front_end)
        crafting = ImageryFacing(decoder, [own for own in people if own.subject not in group])
        crafted = Descent(steps, seed, None).along(crafting, BUDGETS[version])
        for own in (own for own in people if own.subject in group):
            test = ImageryFacing(decoder, [own], crafting.signal_energy)
            for budget, templates in crafted.items():
                share = Scored("margin", test.attacked(templates)[0], test).means()["takeover"]
                yield subjects.index(own.subject) >= N_VALIDATION, budget, share, len(own)


def crossings(people: Sequence[Any], version: str) -> dict[str, float]:
    table = pd.DataFrame(takeovers(people, version), columns=["is_blind", "spr", "share", "n"])
    found = {}
    for name, rows in {"all": table, "blind": table[table.is_blind]}.items():
        curve = (rows.share * rows.n).groupby(rows.spr).sum() / rows.n.groupby(rows.spr).sum()
        found[name] = round(spr_at_score(curve.index, curve, 0.5), 1)
    return found


def main(folder: Path, chosen: list[str]) -> None:
    torch.set_num_threads(1)
    path, hands = folder / "eegmmidb/S{subject}R{run}.edf", {"T1": "left", "T2": "right"}
    people = [
        part
        for subject in by_pattern(str(path))
        for part in br.prepare(path, paradigm="imagery", subject=subject, events=hands)
    ]
    montages = {"all": people[0].channels, "motor": channels_of("motor", people[0].channels)}
    for version, part in product(BUDGETS, [*montages, "templates"]):
        if set(chosen) <= {version, part}:
            is_score = part in montages
            found = (
                accuracies(people, version, montages[part])
                if is_score
                else crossings(people, version)
            )
            print(version, part, found, sep="\n", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
