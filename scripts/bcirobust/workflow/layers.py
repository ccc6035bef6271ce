"""A layer's settings, checked beyond their types: names that must exist, and recipes' bases."""

from collections.abc import Mapping
from importlib.machinery import PathFinder
from typing import Any

from bcirobust import settings as schema
from bcirobust.errors import InputError
from bcirobust.recordings.public.sources import PUBLIC
from bcirobust.registry import ATTACKS, BASELINES, NETWORKS, VICTIMS
from bcirobust.validation import check_choices, check_name, merge, validated


def checked_settings(
    layer: Mapping[str, Any], where: str, also: tuple[str, ...] = ()
) -> dict[str, Any]:
    prefix = f"{where}." if where else ""
    imagery = layer.get("imagery")
    if isinstance(imagery, Mapping) and isinstance(
        recipes := imagery.get("recipe_settings"), Mapping
    ):
        whole = {
            name: _with_base(recipes, name, f"{prefix}imagery.recipe_settings") for name in recipes
        }
        layer = {**layer, "imagery": {**imagery, "recipe_settings": whole}}
    settings = validated(schema.Settings, layer, where, also)
    for paradigm, victims in VICTIMS.items():
        section = settings[paradigm]
        check_choices(f"{prefix}{paradigm}.attacks", section["attacks"], ATTACKS[paradigm])
        for victim in section["victims"]:
            if ":" not in victim:
                check_choices(f"{prefix}{paradigm}.victims", [victim], victims)
            elif not PathFinder.find_spec(module := victim.replace(":", ".").split(".")[0]):
                raise InputError(f"config: {prefix}{paradigm}.victims: found no module '{module}'")
        if "jitter" in section["attacks"] and not any(section["delays_ms"]):
            raise InputError(f"config: {prefix}{paradigm}: the `jitter` attack needs `delays_ms`")
    if "etrca" in settings["ssvep"]["victims"] and settings["ssvep"]["calibration_blocks"] < 2:
        raise InputError(
            f"config: {prefix}ssvep: etrca learns from repeats; set `calibration_blocks` "
            "to 2 or more"
        )
    files = [
        f"{n}/{file}" for n, s in PUBLIC.items() for i in s.subjects for file in s.file_names(i)
    ]
    check_choices(f"{prefix}downloads.urls", settings["downloads"]["urls"], [*PUBLIC, *files])
    check_choices(f"{prefix}downloads.sha256", settings["downloads"]["sha256"], files)
    _check_imagery(settings["imagery"], f"{prefix}imagery")
    return settings


def _with_base(
    recipes: Mapping[str, Any], name: str, where: str, seen: tuple[str, ...] = ()
) -> Any:
    check_name(where, name)
    recipe = recipes[name]
    if not isinstance(recipe, Mapping) or "base" not in recipe:
        return recipe
    check_choices(f"{where}.{name}.base", [str(recipe["base"])], recipes.keys() - {name, *seen})
    return merge(_with_base(recipes, recipe["base"], where, (*seen, name)), recipe)


def _check_imagery(section: Mapping[str, Any], where: str) -> None:
    recipes = section["recipe_settings"]
    for key in ("recipes", "explain", "calibrate"):
        check_choices(f"{where}.{key}", section[key], recipes)
    named = {model for name in section["recipes"] for model in recipes[name]["networks"]}
    for key, models in (("models", section["models"]), ("recipe_settings", named - {"other"})):
        if foreign := set(models) - {*NETWORKS, *BASELINES}:
            from braindecode.models.util import models_dict

            check_choices(f"{where}.{key}", foreign, [*NETWORKS, *BASELINES, *models_dict])
    for name, recipe in recipes.items():
        if "other" not in recipe["networks"]:
            raise InputError(f"config: {where}.recipe_settings.{name}.networks needs `other`")
        free = {"base", "adapt_rate"}
        base = recipes.get(recipe.get("base"), {})
        if recipe["adapt_rate"] and any(
            base.get(key) != recipe[key] for key in recipe.keys() - free
        ):
            raise InputError(
                f"config: {where}.recipe_settings.{name}: a recipe that adapts starts from its "
                "`base`'s networks, so it may change nothing but `adapt_rate`"
            )
