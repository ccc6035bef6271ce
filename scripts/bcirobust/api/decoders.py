"""`fit` and `load`: from a name, an estimator, a module or a file to a decoder."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bcirobust.api.keywords import as_people, seeds_for_seed, settings_for, shared_channels
from bcirobust.decoders.decoder import Decoder, PathLike, read_checkpoint
from bcirobust.decoders.design import Design
from bcirobust.errors import InputError
from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.training import Training
from bcirobust.layers import check_decoders
from bcirobust.progress import showing
from bcirobust.recordings.trials import Recorded
from bcirobust.registry import SPELLERS, VICTIMS
from bcirobust.runtime import keeping_random_state, select_device
from bcirobust.settings import DecoderEntry, Device
from bcirobust.speller.decoder import SpellerDecoder
from bcirobust.validation import as_keywords, check_choices, validated


def fit(
    decoder: Any,
    train: Recorded | Sequence[Recorded],
    *,
    trained: bool | PathLike = False,
    recipe: str | None = None,
    name: str | None = None,
    device: Device = "auto",
    progress: bool = False,
    **keywords: Any,
) -> Decoder[Any]:
    """A decoder with its front end, fitted on one person's trials or on several people's.

    `decoder` is a built-in one's name, a scikit-learn estimator, a torch module, a function or
    class that returns one of those, or a moabb pipeline file. Your object is copied, and stays as
    it is.

    With `trained=True` it is used as it is; with a path, that file's weights are. The trials then
    only set up its front end. `recipe` names the imagery recipe, which is `tuned` by default.

    `keywords` are the keys of an entry under `decoders`, such as `channels`, `band`, `rate` and
    `unit`, and the settings that fitting uses, such as `seed`.
    """
    people = as_people(train)
    keys = {key: keywords.pop(key) for key in DecoderEntry.model_fields.keys() & keywords}
    design = _design(decoder, people[0].paradigm, name, trained, keys)
    with showing(progress), keeping_random_state():
        if people[0].paradigm not in SPELLERS:
            fitted: Decoder[Any] = _fit_imagery(design, people, recipe, device, keywords)
        elif recipe:
            raise InputError("`recipe` is for motor imagery")
        else:
            fitted = _fit_speller(design, people, keywords)
    seen = () if design.is_trained else (digest for t in people for digest in t.digests())
    return replace(fitted, fitted_on=tuple(sorted(seen)))


def load(path: PathLike) -> Decoder[Any]:
    """A decoder that `Decoder.save` or the workflow has written.

    The checkpoint of an estimator or module of one's own holds code. Open it only if you would run
    its author's program.
    """
    checkpoint = read_checkpoint(path)
    with keeping_random_state():
        return (SpellerDecoder if "victim" in checkpoint else ImageryDecoder).restore(checkpoint)


def _design(
    decoder: Any, paradigm: str, name: str | None, trained: bool | PathLike, keys: dict[str, Any]
) -> Design:
    is_named = isinstance(decoder, str | os.PathLike)
    keys |= {"build": os.fspath(decoder)} if is_named else {}
    keys |= {} if isinstance(trained, bool) else {"trained": os.fspath(trained)}
    own_name = keys.get("build") or getattr(decoder, "__name__", type(decoder).__name__)
    own_name = Path(keys.get("trained", "")).stem if decoder is None else own_name
    with as_keywords():
        entry = validated(DecoderEntry, keys, "fit")
        design = Design(name or own_name, entry, None if is_named else decoder, trained is True)
        check_decoders(paradigm, [design.name], {design.name: entry}, "fit")
    if decoder is None and not entry.trained:
        raise InputError("`decoder` can be None only with the path of a `trained` one")
    if cause := design.contradiction():
        raise InputError(cause)
    return design


def _fit_speller(
    design: Design, people: Sequence[Any], keywords: Mapping[str, Any]
) -> SpellerDecoder:
    paradigm = people[0].paradigm
    entries = [SPELLERS[paradigm].front_end, *VICTIMS[paradigm].values()]
    settings = settings_for(
        people[0], keywords, ["seed", *(k for e in entries for k in e.settings)]
    )
    return SpellerDecoder.fit(design, type(people[0]).join(people), settings)


def _fit_imagery(
    design: Design,
    people: Sequence[Any],
    name: str | None,
    device: Device,
    keywords: dict[str, Any],
) -> ImageryDecoder:
    settings = settings_for(people[0], seeds_for_seed(keywords), ["seeds", "recipe_settings"])
    name = name or settings.recipes[0]
    with as_keywords():
        check_choices("recipe", [name], settings.recipe_settings)
    recipe = settings.recipe_settings[name]
    trials = FrontEnd.of(design, recipe, shared_channels(people), people[0].rate).pooled(people)
    training = Training(design, recipe, len(set(trials.subjects)) > 1, select_device(device))
    decoder = ImageryDecoder.fit(training, trials, name, settings.seed)
    return (decoder.with_guard(people) if design.entry.guard else decoder).adapting(
        recipe.adapt_rate
    )
