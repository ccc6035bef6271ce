"""A layer's settings, checked beyond their types: names that must exist, and recipes' bases."""

import warnings
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bcirobust.decoders.design import Design
from bcirobust.errors import InputError
from bcirobust.recipes import RECIPES
from bcirobust.recordings.public.sources import PUBLIC
from bcirobust.registry import ATTACKS, BUILT_IN, MODELS, VICTIMS
from bcirobust.settings import DecoderEntry, ImagerySettings, Settings, SpellerSettings
from bcirobust.validation import check_choices, check_name, merge, validated

BOTTOM = {"imagery": {"recipe_settings": RECIPES}}
"""The layer below every config."""


def checked_settings(layer: Mapping[str, Any], where: str, also: tuple[str, ...] = ()) -> Settings:
    prefix = f"{where}." if where else ""
    settings = validated(Settings, _with_bases(layer, prefix), where, also)
    for name, entry in settings.decoders.items():
        _check_decoder(name, entry, f"{prefix}decoders")
    for paradigm, section in (("p300", settings.p300), ("ssvep", settings.ssvep)):
        _check_speller(paradigm, section, settings.decoders, f"{prefix}{paradigm}")
        if "seed" not in section.model_fields_set:
            section.seed = settings.seed
    for name in ("etrca", "tdca"):
        if name in settings.ssvep.victims and settings.ssvep.calibration_blocks < 2:
            raise InputError(
                f"config: {prefix}ssvep: {name} learns from repeats; set `calibration_blocks` "
                "to 2 or more"
            )
    files = [
        f"{n}/{file}" for n, s in PUBLIC.items() for i in s.subjects for file in s.file_names(i)
    ]
    check_choices(f"{prefix}downloads.urls", settings.downloads.urls, [*PUBLIC, *files])
    check_choices(f"{prefix}downloads.sha256", settings.downloads.sha256, files)
    _check_imagery(settings.imagery, settings.decoders, f"{prefix}imagery")
    return settings


def _with_bases(layer: Mapping[str, Any], prefix: str) -> Mapping[str, Any]:
    imagery = layer.get("imagery")
    if not (isinstance(imagery, Mapping) and isinstance(imagery.get("recipe_settings"), Mapping)):
        return layer
    recipes, where = imagery["recipe_settings"], f"{prefix}imagery.recipe_settings"
    whole = {name: _with_base(recipes, name, where) for name in recipes}
    return {**layer, "imagery": {**imagery, "recipe_settings": whole}}


def _with_base(
    recipes: Mapping[str, Any], name: str, where: str, seen: tuple[str, ...] = ()
) -> Any:
    check_name(where, name)
    recipe = recipes[name]
    if not isinstance(recipe, Mapping) or "base" not in recipe:
        return recipe
    check_choices(f"{where}.{name}.base", [str(recipe["base"])], recipes.keys() - {name, *seen})
    return merge(_with_base(recipes, recipe["base"], where, (*seen, name)), recipe)


def _check_decoder(name: str, entry: DecoderEntry, where: str) -> None:
    check_name(where, name)
    if name in BUILT_IN:
        raise InputError(f"config: {where}.{name}: a built-in decoder has that name")
    if not (entry.build or entry.trained):
        raise InputError(f"config: {where}.{name}: needs `build` or `trained`")
    if cause := Design(name, entry).contradiction():
        raise InputError(f"config: {where}.{name}: {cause}")


def check_decoders(
    paradigm: str, names: Iterable[str], decoders: Mapping[str, DecoderEntry], where: str
) -> None:
    """That what each is built from exists. Its code is not run before its job is."""
    for design in (Design.named(name, decoders) for name in names):
        place = f"decoders.{design.name}.build" if design.name in decoders else where
        if design.pipeline_file:
            if design.name not in decoders:
                raise InputError(f"config: {where}: give {design.name} a name under `decoders`")
            if not Path(design.pipeline_file).is_file():
                raise InputError(f"config: {place}: {design.pipeline_file}: no such file")
        elif design.package and not find_spec(design.package):
            raise InputError(f"config: {place}: found no module '{design.package}'")
        elif design.built_in and design.built_in not in _light_names(paradigm):
            known = [*_light_names(paradigm), *_braindecodes(paradigm)]
            check_choices(place, [design.built_in], known + list(decoders) * (place == where))


def _light_names(paradigm: str) -> list[str]:
    return list(VICTIMS.get(paradigm) or MODELS)


def _braindecodes(paradigm: str) -> list[str]:
    """Listing these takes seconds."""
    if paradigm in VICTIMS:
        return []
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # its own, from MNE
        from braindecode.models.util import models_dict

    return list(models_dict)


def _check_speller(
    paradigm: str, section: SpellerSettings, decoders: Mapping[str, DecoderEntry], where: str
) -> None:
    check_choices(f"{where}.attacks", section.attacks, ATTACKS[paradigm])
    check_decoders(paradigm, section.victims, decoders, f"{where}.victims")


def _check_imagery(
    section: ImagerySettings, decoders: Mapping[str, DecoderEntry], where: str
) -> None:
    recipes = section.recipe_settings
    for key in ("recipes", "explain", "calibrate"):
        check_choices(f"{where}.{key}", getattr(section, key), recipes)
    named = {model for name in section.recipes for model in recipes[name].networks}
    check_decoders("imagery", section.models, decoders, f"{where}.models")
    check_decoders("imagery", named - {"other"}, decoders, f"{where}.recipe_settings")
    for name, recipe in recipes.items():
        if "other" not in recipe.networks:
            raise InputError(f"config: {where}.recipe_settings.{name}.networks needs `other`")
        base = recipes.get(recipe.base or "")
        own = {"base": recipe.base, "adapt_rate": recipe.adapt_rate}
        if recipe.adapt_rate and not (base and base.plain() | own == recipe.plain()):
            raise InputError(
                f"config: {where}.recipe_settings.{name}: a recipe that adapts starts from its "
                "`base`'s networks, so it may change nothing but `adapt_rate`"
            )
