"""Progress bars, which stay away unless they are asked for."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

look: ContextVar[dict[str, Any]] = ContextVar("look")
"""tqdm's options."""


def counted[Item](items: Collection[Item], unit: str) -> Iterable[Item]:
    from tqdm import tqdm

    return tqdm(items, unit=unit, **look.get({"disable": True}))


@contextmanager
def showing(wanted: bool) -> Iterator[None]:
    before = look.set({"disable": not wanted})
    try:
        yield
    finally:
        look.reset(before)
