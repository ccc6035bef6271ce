"""Spellers and attacks from the names and paths in a rule."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any

from torch import Tensor

from bcirobust.runtime import select_device
from bcirobust.speller.speller import Speller
from bcirobust.speller.victim import Victim
from bcirobust.storage import load_record

Attack = Callable[[Speller[Any], float], Tensor]
"""From a speller on training trials and a trial SPR in dB to templates."""


@dataclass(frozen=True)
class Setup:
    speller: str
    victim: str
    device: str = "cpu"

    def trials(self, path: str) -> Any:
        return load_record(path, resolve_name(self.speller).trials_type)

    def fit(self, trials: str, settings: Mapping[str, Any]) -> Victim:
        return resolve_name(self.victim).fitted(self.trials(trials), **settings)

    def load(self, victim: str, trials: str) -> Speller[Any]:
        fitted = resolve_name(self.victim).load(victim)
        return resolve_name(self.speller)(fitted, self.trials(trials), select_device(self.device))


def bound(call: Mapping[str, Any]) -> Any:
    """A registry entry's function with its settings filled in."""
    return partial(resolve_name(call["target"]), **call["settings"])
