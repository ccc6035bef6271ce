"""Progress bars, which stay away unless they are asked for."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

is_shown: ContextVar[bool] = ContextVar("is_shown", default=False)


def counted(items: Collection[Item], unit: str) -> Iterable[Item]:
    from tqdm import tqdm  # which reads its settings from the environment as it loads

    return tqdm(items, unit=unit, disable=not is_shown.get())


@contextmanager
def showing(wanted: bool) -> Iterator[None]:
    before = is_shown.set(wanted)
    try:
        yield
    finally:
        is_shown.reset(before)
