"""The motor-imagery decoders that a dataset's settings call for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

from bcirobust.imagery import uses
from bcirobust.imagery.groups import in_groups, spread
from bcirobust.registry import CLASSICAL, ENSEMBLE, UNFLOORED
from bcirobust.settings import Recipe
from bcirobust.workflow.study import StudyDataset

EVERYONE = "all"
"""The subject of a `pooled` fold."""
TRAINED = "trained"
"""In place of a protocol, for a decoder that was trained elsewhere."""


@dataclass(frozen=True)
class Condition:
    model: str
    recipe: str
    protocol: str
    seeds: tuple[int, ...]
    adapts: bool
    """Whether it takes its recipe's `base`'s decoders, and trains none."""


@dataclass(frozen=True)
class Fold:
    """One of a condition's decoders, and a subject that it is scored on."""

    model: str
    recipe: str
    protocol: str
    subject: str
    seed: int


def scored_protocols(dataset: StudyDataset) -> list[str]:
    return dataset.settings.protocols if len(dataset.subjects) > 1 else ["within"]


@cache
def conditions(dataset: StudyDataset) -> list[Condition]:
    return [condition for model in dataset.designs for condition in _conditions_of(dataset, model)]


def _conditions_of(dataset: StudyDataset, model: str) -> Iterator[Condition]:
    settings, design = dataset.settings, dataset.design(model)
    protocols = trained_protocols(dataset)
    first_seed = tuple(settings.seeds[:1])
    if design.is_trained:
        yield Condition(model, settings.recipes[0], TRAINED, first_seed, adapts=False)
    elif design.built_in in CLASSICAL:  # these take only the recipe's front end, and draw no lots
        firsts = {preparation(dataset, model, name): name for name in reversed(settings.recipes)}
        distinct = [name for name in settings.recipes if name in firsts.values()]
        for recipe, protocol in product(distinct, protocols):
            yield Condition(model, recipe, protocol, first_seed, adapts=False)
    else:
        for recipe, protocol in product(settings.recipes, protocols):
            adapts = bool(settings.recipe_settings[recipe].adapt_rate)
            yield Condition(model, recipe, protocol, tuple(settings.seeds), adapts)


def folds_of(dataset: StudyDataset, condition: Condition) -> list[Fold]:
    return [
        Fold(condition.model, condition.recipe, condition.protocol, subject, seed)
        for subject, seed in product(dataset.subjects, condition.seeds)
    ]


@cache
def held_out(dataset: StudyDataset) -> dict[str, list[str]]:
    """The subjects that each `loso` decoder has not met, by the name that it is stored under."""
    subjects, n_groups = list(dataset.subjects), getattr(dataset.settings, "folds", None)
    if not n_groups or n_groups >= len(subjects):
        return {subject: [subject] for subject in subjects}
    groups = enumerate(in_groups(subjects, n_groups), start=1)
    return {f"group-{number}-of-{n_groups}": group for number, group in groups}


@cache
def _group_names(dataset: StudyDataset) -> dict[str, str]:
    return {subject: name for name, group in held_out(dataset).items() for subject in group}


def stored_under(dataset: StudyDataset, protocol: str, subject: str) -> str:
    """The name of the decoder that this subject is scored with."""
    if protocol == "loso":
        return _group_names(dataset).get(subject, subject)
    return EVERYONE if protocol == "pooled" else subject


def training_subjects(dataset: StudyDataset, protocol: str, subject: str) -> list[str]:
    if protocol not in ("pooled", "loso"):
        return [subject]
    unmet = held_out(dataset).get(stored_under(dataset, protocol, subject), [])
    return [name for name in dataset.subjects if name not in unmet]


def trained_protocols(dataset: StudyDataset) -> list[str]:
    return list(dict.fromkeys(name.removesuffix("_all") for name in scored_protocols(dataset)))


def trains_across(dataset: StudyDataset) -> bool:
    if dataset.paradigm != "imagery":
        return False
    controls = trained_protocols(dataset) * dataset.settings.shortcuts
    return not {"pooled", "loso"}.isdisjoint(
        [*controls, *(c.protocol for c in conditions(dataset))]
    )


def mirrors(dataset: StudyDataset) -> bool:
    """Whether some network may be trained on mirrored trials too."""
    return dataset.paradigm == "imagery" and any(
        dataset.settings.recipe_settings[condition.recipe].mirror
        for condition in _reusable(dataset, dataset.settings.recipes, "within", "pooled", "loso")
    )


def calibrated(dataset: StudyDataset) -> list[Fold]:
    chosen = _reusable(dataset, dataset.settings.calibrate, "loso")
    single = [c for c in chosen if dataset.design(c.model).built_in != ENSEMBLE]
    return [fold for condition in single for fold in folds_of(dataset, condition)]


def attacked(dataset: StudyDataset) -> list[Fold]:
    """The first seed's decoders of a few subjects, in the protocol nearest to a new person."""
    settings, run = dataset.settings, trained_protocols(dataset)
    protocols = TRAINED, next(name for name in ("loso", "within", "pooled") if name in run)
    subjects = spread(list(dataset.subjects), settings.attacked_subjects)
    return [
        Fold(condition.model, condition.recipe, condition.protocol, subject, settings.seed)
        for condition, subject in product(conditions(dataset), subjects)
        if settings.budgets_db and condition.protocol in protocols and not condition.adapts
    ]


def explained(dataset: StudyDataset) -> list[Fold]:
    """The first seed's decoders; those for a new person, where the study has them."""
    protocol = "loso" if any(c.protocol == "loso" for c in conditions(dataset)) else "within"
    chosen = _reusable(dataset, dataset.settings.explain, protocol, TRAINED)
    return [f for c in chosen for f in folds_of(dataset, c) if f.seed == c.seeds[0]]


def _reusable(dataset: StudyDataset, recipes: list[str], *protocols: str) -> list[Condition]:
    return [
        condition
        for condition in conditions(dataset)
        if condition.recipe in recipes
        and condition.protocol in protocols
        and not (condition.adapts or dataset.design(condition.model).built_in in CLASSICAL)
    ]


def control_recipe(dataset: StudyDataset) -> Recipe:
    """Its band starts as low as any decoder's, since the eyes are loudest there."""
    recipes = dataset.settings.recipe_settings
    bands = [recipes[name].band for name in ("control", *dataset.settings.recipes)]
    bands += [design.entry.band for design in dataset.designs.values() if design.entry.band]
    band = min(low for low, _ in bands), recipes["control"].band[1]
    return recipes["control"].model_copy(update={"band": band})


def has_ablation(dataset: StudyDataset) -> bool:
    run = {(condition.model, condition.recipe) for condition in conditions(dataset)}
    return any((model, dataset.settings.recipe_settings[name].base) in run for model, name in run)


def preparation(dataset: StudyDataset, model: str, recipe: str) -> str:
    """A name for a decoder's front end, which those that agree on it share."""
    own = dataset.settings.recipe_settings[recipe]
    has_floor = own.normalise == "aligned" and dataset.design(model).built_in not in UNFLOORED
    floor = f"_{own.floor:g}" if has_floor and own.floor else ""
    steps = f"{own.rate:g}Hz_{own.band[0]:g}-{own.band[1]:g}_{own.normalise}{floor}"
    return f"{model}_" * dataset.is_users(model) + steps


def facts(dataset: StudyDataset) -> dict[str, Any]:
    """What the tables say about the dataset's decoders and recipes."""
    recipes = {name: dataset.settings.recipe_settings[name] for name in dataset.settings.recipes}
    return {
        "source": dataset.source,
        "protocols": scored_protocols(dataset),
        "base": {name: recipe.base for name, recipe in recipes.items()},
        "uses": {
            model: {
                name: uses.of_a_new_person(
                    recipe.normalise if design.built_in else "none",
                    bool(recipe.adapt_rate),
                    design.is_trained,
                )
                for name, recipe in recipes.items()
            }
            for model, design in dataset.designs.items()
        },
    }
