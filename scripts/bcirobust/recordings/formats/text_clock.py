"""A text recording's rate and time stamps."""

import re

import numpy as np
import pandas as pd

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError
from bcirobust.recordings.formats.table import Table, holds_words
from bcirobust.recordings.formats.timestamps import rate_of

TIME = re.compile(r"time|^t$|^sec", re.IGNORECASE)
"""The name of a column of time stamps."""
RATE_TOLERANCE = 0.01
PLAUSIBLE_RATES = (50, 20_000)
_STATED_RATE = re.compile(r"Sample Rate\s*=\s*([\d.]+)")


class MissingRate(InputError):
    """A text file does not tell its sampling rate."""


def clock(table: Table, frame: pd.DataFrame, rate: float | None) -> tuple[float, FloatArray | None]:
    """The given rate, else the header's, else the stamps'; and any stamps in seconds."""
    if not rate and (stated := _STATED_RATE.search("".join(table.comments))):
        rate = float(stated[1])
    if (found := _stamps_and_rate(frame)) is None:
        if not rate:
            raise MissingRate(
                f"{table.path}: has no time stamps in seconds or ms; give its `rate` in Hz"
            )
        return rate, None
    seconds, stamped = found
    if stamped < 0:
        raise InputError(f"{table.path}: its time stamps run backwards; sort its rows by time")
    if rate and abs(stamped / rate - 1) > RATE_TOLERANCE:
        raise InputError(
            f"{table.path}: `rate` is {rate:g} Hz, but its time stamps show {stamped:.1f} Hz"
        )
    return rate or float(round(stamped)), seconds


def _stamps_and_rate(frame: pd.DataFrame) -> tuple[FloatArray, float] | None:
    """Of the first column that holds seconds, milliseconds or dates. A counter is none."""
    for name in sorted(filter(TIME.search, frame), key=lambda name: holds_words(frame[name])):
        stamps = _stamps(frame[name])
        if np.isfinite(stamps).all() and not (np.diff(stamps) == 1).all():
            for seconds in (stamps, stamps / 1000):
                rate = rate_of(seconds)
                if rate and PLAUSIBLE_RATES[0] <= abs(rate) <= PLAUSIBLE_RATES[1]:
                    return seconds, rate
    return None


def _stamps(column: pd.Series) -> FloatArray:
    """Numbers as they are, and dates as seconds. A blank lies between its neighbours."""
    if holds_words(column):
        dates = pd.to_datetime(column, format="mixed", errors="coerce", utc=True)
        column = (dates - dates.min()).dt.total_seconds()
    return pd.to_numeric(column).interpolate(limit_direction="both").to_numpy(float)
