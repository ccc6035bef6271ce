"""The motor-imagery jobs that a dataset's settings call for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from bcirobust.registry import BASELINES
from bcirobust.workflow.study import Dataset

EVERYONE = "all"
"""The subject of a `pooled` fold."""
PREPARATION = ("rate", "band", "normalise")
OUTLIER_LIMIT = 4.0
"""Twice a channel's usual amplitude: beyond that, a trial counts less in the alignment."""
_TRAINING = (
    *("min_steps", "batch_size", "warmup", "label_smoothing", "balance"),
    *("recombine", "mirror", "flip", "stretch", "dense"),
)


@dataclass(frozen=True)
class Fold:
    dataset: str
    model: str
    recipe: str
    protocol: str
    subject: str
    seed: int
    kind: str
    """`trained`, `adapted` from a trained fold, or `baseline`."""


def folds(dataset: Dataset) -> Iterator[Fold]:
    settings, subjects = dataset.settings, list(dataset.subjects)
    protocols = dict.fromkeys(name.removesuffix("_all") for name in settings["protocols"])
    for model, name, protocol in product(
        settings["models"], settings["recipes"], protocols if len(subjects) > 1 else ["within"]
    ):
        recipe, seeds = settings["recipe_settings"][name], settings["seeds"]
        kind = "adapted" if recipe["adapt_rate"] else "trained"
        if model in BASELINES:  # these take only the recipe's preprocessing, and draw no lots
            alike = [
                r
                for r in settings["recipes"]
                if preparation(dataset, r) == preparation(dataset, name)
            ]
            kind, seeds = "baseline", seeds[:1] if name == alike[0] else []
        for subject, seed in product([EVERYONE] if protocol == "pooled" else subjects, seeds):
            yield Fold(dataset.name, model, name, protocol, subject, seed, kind)


def trains_across(dataset: Dataset) -> bool:
    return dataset.paradigm == "imagery" and any(
        fold.protocol != "within" for fold in folds(dataset)
    )


def mirrors(dataset: Dataset) -> bool:
    """Whether some network is to be trained on mirrored trials too."""
    return dataset.paradigm == "imagery" and any(
        fold.kind != "baseline" and dataset.settings["recipe_settings"][fold.recipe]["mirror"]
        for fold in folds(dataset)
    )


def calibrated(dataset: Dataset) -> list[Fold]:
    return _reusable(dataset, "calibrate", {"loso"})


def explained(dataset: Dataset) -> list[Fold]:
    """The first seed's networks; those for a new person, where the study has them."""
    found = _reusable(dataset, "explain", {"loso"}) or _reusable(dataset, "explain", {"within"})
    return [fold for fold in found if fold.seed == dataset.settings["seeds"][0]]


def _reusable(dataset: Dataset, key: str, protocols: set[str]) -> list[Fold]:
    return [
        fold
        for fold in folds(dataset)
        if fold.kind == "trained"
        and fold.recipe in dataset.settings[key]
        and fold.protocol in protocols
    ]


def preparation(dataset: Dataset, recipe: str) -> str:
    """A name for the recipe's preprocessing, which recipes that agree on it share."""
    rate, (low, high), normalise = (
        dataset.settings["recipe_settings"][recipe][k] for k in PREPARATION
    )
    return f"{rate:g}Hz_{low:g}-{high:g}_{normalise}"


def preparation_settings(dataset: Dataset, name: str) -> dict[str, Any]:
    recipes = dataset.settings["recipe_settings"]
    recipe = next(values for key, values in recipes.items() if preparation(dataset, key) == name)
    robust = {"outlier_limit": OUTLIER_LIMIT} if recipe["normalise"] == "aligned" else {}
    return {key: recipe[key] for key in PREPARATION} | robust


def training_settings(recipe: Mapping[str, Any], model: str, protocol: str) -> dict[str, Any]:
    """The fields of `imagery.recipe.Recipe`."""
    return {
        "epochs": recipe["epochs_within" if protocol == "within" else "epochs_across"],
        **{key: recipe[key] for key in _TRAINING},
        **recipe["networks"].get(model, recipe["networks"]["other"]),
    }


def calibration_settings(dataset: Dataset, name: str) -> dict[str, Any]:
    recipe = dataset.settings["recipe_settings"][name]
    finetuning = {key: recipe[key] for key in ("finetune_steps", "finetune_rate")}
    return {"counts": dataset.settings["calibration_trials"], **finetuning}


def facts(dataset: Dataset) -> dict[str, Any]:
    """What the tables say about the dataset's recipes."""
    recipes = {
        name: dataset.settings["recipe_settings"][name] for name in dataset.settings["recipes"]
    }
    return {
        "source": dataset.source,
        "protocols": dataset.settings["protocols"],
        "base": {name: recipe.get("base") for name, recipe in recipes.items()},
        "uses": {
            name: "earlier unlabelled trials"
            if recipe["normalise"] != "scaled" or recipe["adapt_rate"]
            else "nothing"
            for name, recipe in recipes.items()
        },
    }
