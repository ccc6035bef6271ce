"""Keywords as settings, checked as a config's are."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bcirobust.errors import InputError, suggestion
from bcirobust.layers import BOTTOM, checked_settings
from bcirobust.recordings.trials import Recorded
from bcirobust.validation import as_keywords, merge


def section(paradigm: str, keywords: Mapping[str, Any]) -> Any:
    with as_keywords():
        return getattr(checked_settings(merge(BOTTOM, {paradigm: keywords}), ""), paradigm)


def settings_for(trials: Recorded, keywords: Mapping[str, Any], used: Iterable[str]) -> Any:
    """Those given to `prepare`, and over them the keywords, which all have to be `used`."""
    choices = list(dict.fromkeys(used))
    if idle := [key for key in keywords if key not in choices]:
        raise InputError(f"`{idle[0]}` has no effect here; {suggestion(idle[0], choices)}")
    return section(trials.paradigm, merge(trials.reading.settings, keywords))


def seeds_for_seed(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Imagery has a list of them."""
    return {"seeds" if k == "seed" else k: [v] if k == "seed" else v for k, v in keywords.items()}


def checked_trials(trials: Any) -> Recorded:
    if not isinstance(trials, Recorded):
        raise InputError(f"expected trials from `prepare`, and got {type(trials).__name__}")
    return trials


def as_people(given: Any) -> list[Any]:
    """One person's trials, or a list of several people's."""
    people = [checked_trials(t) for t in (given if isinstance(given, list | tuple) else [given])]
    if len({trials.paradigm for trials in people}) != 1:
        raise InputError("`train` should hold the trials of one paradigm")
    return people


def shared_channels(people: Sequence[Any]) -> list[str]:
    """Of imagery trials that are to train together."""
    if len({trials.window for trials in people}) > 1:
        raise InputError("these people's trials differ in their `window`")
    shared = [c for c in people[0].channels if all(c in trials.channels for trials in people)]
    if not shared:
        raise InputError("these people's trials share no channel")
    return shared
