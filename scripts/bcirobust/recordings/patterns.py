"""Paths with `{subject}`, `{session}` and `{run}` in them."""

import glob
import re
from collections.abc import Mapping

from bcirobust.errors import InputError

FIELDS = ("subject", "session", "run")
_FIELD = re.compile(r"\{(\w*)\}")
_DIGITS_BEGIN_OR_END = r"(?:(?<=\d)(?=\D)|(?<=\D)(?=\d))"


def matches(pattern: str) -> dict[str, dict[str, str]]:
    """The matching paths, each with its labels."""
    _check_fields(pattern)
    texts = _FIELD.split(pattern)[::2]
    paths = glob.glob("*".join(map(glob.escape, texts)))  # noqa: PTH207
    found = {path: labels for path in paths if (labels := labels_of(path, pattern)) is not None}
    if not found:
        raise InputError(f"{pattern}: no such file")
    return found


def filled(pattern: str, labels: Mapping[str, str]) -> str:
    _check_fields(pattern)
    return _FIELD.sub(lambda field: labels.get(field[1], ""), pattern)


def _check_fields(pattern: str) -> None:
    if unknown := sorted(set(_FIELD.findall(pattern)) - set(FIELDS)):
        raise InputError(
            f"{pattern}: a path may hold {{subject}}, {{session}} and {{run}}, not {{{unknown[0]}}}"
        )


def labels_of(path: str, pattern: str) -> dict[str, str] | None:
    """Two fields that touch part where digits begin or end, as `01T` does into `01` and `T`."""
    for seam in (_DIGITS_BEGIN_OR_END, ""):
        shortest, longest = (
            re.fullmatch(_regex(pattern, seam, first), path) for first in ("+?", "+")
        )
        if shortest and longest and shortest.groupdict() == longest.groupdict():
            return shortest.groupdict()
        if shortest:
            raise InputError(
                f"{pattern}: cannot tell where one part of {path} ends and the next begins; "
                "rename the files with a _ between them"
            )
    return None


def _regex(pattern: str, seam: str, before_seam: str) -> str:
    """`before_seam` is the quantifier of a field that the next one touches."""
    first, *rest = _FIELD.split(pattern)
    names, texts, regex = rest[::2], rest[1::2], re.escape(first)
    for index, (name, text) in enumerate(zip(names, texts, strict=True)):
        touches = not text and index + 1 < len(names)
        if name in names[:index]:
            regex += f"(?P={name})"
        else:
            regex += f"(?P<{name}>[^/]{before_seam}){seam}" if touches else f"(?P<{name}>[^/]+?)"
        regex += re.escape(text)
    return regex
