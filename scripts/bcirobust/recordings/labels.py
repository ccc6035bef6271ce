"""The labels of subjects, sessions and runs."""

import re
from collections.abc import Iterable
from typing import Any

ONLY_SUBJECT = "1"
"""The name of one whose path holds none."""
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d+")
_DATE_DIGITS = 6


def same_label(first: str, second: str) -> bool:
    """Labels match by value: 7 is "07"."""
    if first.isdecimal() and second.isdecimal():
        return int(first) == int(second)
    return first == second


def natural_order(label: str) -> list[Any]:
    """A sort key under which "8" comes before "10", and "day1" before "Day2"."""
    parts = re.split(r"(\d+)", label.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def tell_time(labels: Iterable[str]) -> bool:
    """Whether the labels' natural order is surely the order of recording.

    That holds where they differ in one counter, as `day1` and `day2` or moabb's `0train` and
    `1test` do, and for dates that start with the year.
    """
    keys = [natural_order(label) for label in set(labels)]
    if len(keys) < 2:
        return True
    if len({len(key) for key in keys}) > 1:
        return False
    columns = [column for column in zip(*keys, strict=True) if len(set(column)) > 1]
    if not columns or isinstance(columns[0][0], str):
        return False
    leading = [str(number) for number in columns[0]]
    if any(len(number) >= _DATE_DIGITS for number in leading):
        return all(_COMPACT_DATE.fullmatch(number) for number in leading)
    starts_with_year = all(1900 < key[1] < 2100 for key in keys)
    counters = [column for column in columns if isinstance(column[0], int)]
    is_sequence = sorted(columns[0]) in (list(range(len(keys))), list(range(1, len(keys) + 1)))
    if len(counters) < len(columns) and not is_sequence:  # such as 28Nov and 5Dec
        return False
    return starts_with_year or (len(counters) == 1 and len(set(leading)) == len(keys))
