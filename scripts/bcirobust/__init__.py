"""How far an EEG decoder can be trusted.

    import bcirobust as br

    train, test = br.prepare([raw1, raw2], paradigm="ssvep", events={"a": 9, "b": 13})
    decoder = br.fit("cca", train)
    br.score(decoder, test)
    br.attack(decoder, train, test)
    br.stress(decoder, test)

The functions load on first use, so that a job pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bcirobust.errors import DecoderError, InputError

if TYPE_CHECKING:
    from bcirobust.api.decoders import fit, load
    from bcirobust.api.results import attack, robustness, score, stress
    from bcirobust.api.shortcuts import shortcuts
    from bcirobust.api.trials import prepare

__version__ = "0.2.0"
__all__ = [
    "DecoderError",
    "InputError",
    "attack",
    "fit",
    "load",
    "prepare",
    "robustness",
    "score",
    "shortcuts",
    "stress",
]

_HOMES = {"prepare": "trials", "fit": "decoders", "load": "decoders", "shortcuts": "shortcuts"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'bcirobust' has no attribute '{name}'")
    return getattr(import_module(f"bcirobust.api.{_HOMES.get(name, 'results')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
