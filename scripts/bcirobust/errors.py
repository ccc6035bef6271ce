"""The error that users see as one line, with no traceback, and words for its messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(Exception):
    """A config or recording cannot be used. The message names it, the cause, and the way out."""


def listed(words: Iterable[object], most: int = 30) -> str:
    """The distinct words in their order, cut short where there are many."""
    distinct = list(dict.fromkeys(map(str, words)))
    return ", ".join(distinct[:most]) + ", …" * (len(distinct) > most) or "none"


def suggestion(word: str, valid: Iterable[str]) -> str:
    """Point to the nearest valid word, or list them all where none is near."""
    choices = list(valid)
    if nearest := get_close_matches(word, choices, n=1):
        return f"did you mean '{nearest[0]}'?"
    return f"choose from {listed(choices)}"


@contextmanager
def reading(path: str, expected: str) -> Iterator[None]:
    """Whatever a third-party parser raises on a file becomes one line about that file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error.__cause__ or error, UnicodeError):
            raise InputError(
                f"{path}: its text is in another encoding than expected; name that in the "
                "dataset's entry, as in `encoding: latin1` or `encoding: utf-16`"
            ) from error
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(f"{path}: cannot be read as {expected} ({cause})") from error
