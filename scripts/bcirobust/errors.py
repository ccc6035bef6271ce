"""The error that users see as one line, with no traceback, and words for its messages."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class InputError(Exception):
    """A config or recording cannot be used. The message names it, the cause, and the way out."""


class NotRun(Exception):
    """These trials cannot carry a fault or a control. The message is the reason."""


class DecoderError(InputError):
    """A user's decoder cannot be used. The message names it and the cause."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)

    def __str__(self) -> str:
        name, cause = self.args
        return f"decoder {name}: {' '.join(cause.split())}"


def described(error: BaseException) -> str:
    """What was raised, and the last line of the user's own files that it passed through."""
    if isinstance(error, InputError):
        return str(error)
    files = {
        Path(frame.filename): frame.lineno for frame in traceback.extract_tb(error.__traceback__)
    }
    ours, python = Path(__file__).parents[1], Path(traceback.__file__).parent
    places = [
        f" ({path.name}, line {line})"
        for path, line in files.items()
        if path.is_file()
        and not (path.is_relative_to(ours) or path.is_relative_to(python))
        and {"site-packages", ".snakemake"}.isdisjoint(path.parts)
    ]
    return f"{type(error).__name__}: {str(error)[:300]}{''.join(places[-1:])}"


@contextmanager
def blaming(name: str, doing: str) -> Iterator[None]:
    """Whatever a user's decoder raises becomes one line about it."""
    try:
        yield
    except DecoderError, MemoryError:
        raise
    except (Exception, SystemExit) as error:  # a script may read its command line on import
        raise DecoderError(name, f"{doing} failed with {described(error)}") from error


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
    except InputError, MemoryError:
        raise
    except Exception as error:
        if isinstance(error.__cause__ or error, UnicodeError):
            raise InputError(
                f"{path}: its text is in another encoding than expected; name that in the "
                "dataset's entry, as in `encoding: latin1` or `encoding: utf-16`"
            ) from error
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(f"{path}: cannot be read as {expected} ({cause})") from error
