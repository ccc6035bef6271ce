"""The error that users see as one line, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """A config or recording cannot be used. The message names it, the cause, and the way out."""


def suggestion(word: str, valid: Iterable[str]) -> str:
    """Point to the nearest valid word, or list them all where none is near."""
    choices = list(valid)
    if nearest := get_close_matches(word, choices, n=1):
        return f"did you mean '{nearest[0]}'?"
    return f"choose from {', '.join(choices[:30])}{', …' * (len(choices) > 30)}"
