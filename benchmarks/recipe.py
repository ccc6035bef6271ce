"""The imagery recipe beside the first release's, on all of `eegmmidb`'s channels and on its motor
ones: python benchmarks/recipe.py RECORDINGS [first|ensemble] [all|motor].

It prints `loso_all` accuracies as means over three seeds. An ensemble's members are the very
networks that `tuned` gives, so they are scored too.
"""

import sys
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import torch

import bcirobust as br
from bcirobust.decoders.design import Design
from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.regions import channels_of
from bcirobust.imagery.training import Training
from bcirobust.recordings.discovery import by_pattern
from bcirobust.runtime import select_device
from bcirobust.settings import Recipe

SEEDS = (0, 1, 2)
N_VALIDATION = 8
"""The first so many subjects' scores chose the recipe. The others' were not looked at."""


def accuracies(people: Sequence[Any], version: str, channels: Sequence[str]) -> Iterator[Any]:
    recipe, design = Recipe(), Design.named("eegnet" if version == "first" else "ensemble")
    front_end = FrontEnd.of(design, recipe, channels, people[0].rate)
    if version == "first":  # its alignment had neither a floor nor a limit on outliers
        front_end = FrontEnd(front_end.channels, recipe.band, recipe.rate, "aligned")
    trials = front_end.pooled(people)
    training = Training(design, recipe, True, select_device("cpu"))
    for seed, (place, subject) in product(SEEDS, enumerate(dict.fromkeys(trials.subjects))):
        own = trials.take(trials.subjects == subject)
        trained = training.train(trials.take(trials.subjects != subject), seed)
        members = zip(recipe.members, getattr(trained, "members", ()), strict=False)
        for name, classifier in {design.name: trained, **dict(members)}.items():
            accuracy = (classifier.decisions(own.signals)[0] == own.labels).mean()
            yield name, seed, place >= N_VALIDATION, accuracy


def main(folder: Path, chosen: list[str]) -> None:
    torch.set_num_threads(1)
    path, hands = folder / "eegmmidb/S{subject}R{run}.edf", {"T1": "left", "T2": "right"}
    people = [
        part
        for subject in by_pattern(str(path))
        for part in br.prepare(path, paradigm="imagery", subject=subject, events=hands)
    ]
    montages = {"all": people[0].channels, "motor": channels_of("motor", people[0].channels)}
    for version, montage in product(["first", "ensemble"], montages):
        if set(chosen) <= {version, montage}:
            found = accuracies(people, version, montages[montage])
            rows = pd.DataFrame(found, columns=["model", "seed", "is_blind", "accuracy"])
            means = rows.pivot_table("accuracy", "model", "is_blind", margins=True).drop("All")
            spread = rows.groupby(["model", "seed"]).accuracy.mean().groupby("model").std()
            print(version, montage, means.assign(seed_sd=spread).round(3), sep="\n", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
