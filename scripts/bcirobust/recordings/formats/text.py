"""Recordings as text: a column for each channel, in microvolts, under a row of names."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import mne
import numpy as np
import pandas as pd

from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.formats import timestamps
from bcirobust.recordings.limits import check_size
from bcirobust.recordings.picks import MARKER
from bcirobust.recordings.recording import Events, Recording

SUFFIXES = (".csv", ".tsv", ".txt")
RATE_TOLERANCE = 0.01
_TIME = re.compile(r"time|^t$|^sec", re.IGNORECASE)
_STATED_RATE = re.compile(r"Sample Rate\s*=\s*([\d.]+)")
_DECIMAL_COMMA = re.compile(r"\s*[-+]?[\d.]+,\d+([eE][-+]?\d+)?\s*")


class MissingRate(InputError):
    """A text file does not tell its sampling rate."""


@dataclass(frozen=True)
class Table:
    """A text file's head. Lines that start with % or # are comments."""

    path: str
    encoding: str
    comments: list[str]
    separator: str
    n_columns: int

    @classmethod
    def open(cls, path: str, encoding: str | None) -> Self:
        comments, encoding = [], encoding or "utf-8-sig"
        with Path(path).open(encoding=encoding) as file:
            while (line := file.readline()) and re.match(r"[%#]|[\s,;]*$", line):
                comments.append(line)
            rows = [row.strip() for row in (line, *islice(file, 20)) if row.strip()] or [""]
        separator = max("\t;,", key=lambda mark: min(row.count(mark) for row in rows))
        separator = separator if separator in line else r"\s+"
        names = pd.Series([name.strip() for name in re.split(separator, rows[0])])
        n_cells = len(re.split(separator, rows[-1]))
        is_title = (names != "").sum() <= n_cells / 2 or not re.search(separator, rows[-1])
        if is_title or pd.to_numeric(names, errors="coerce").notna().mean() > 0.5:
            raise InputError(
                f"{path}, line {len(comments) + 1}: should name the columns, but reads "
                f"{rows[0][:60]!r}. Add that row, or start any title row above it with %"
            )
        return cls(path, encoding, comments, separator, len(names))

    def load(self, dtype: type | None = None) -> pd.DataFrame:
        """Indexed by line number, not counting blank lines."""
        frame = pd.read_csv(
            self.path,
            sep=self.separator,
            skiprows=len(self.comments),
            encoding=self.encoding,
            dtype=dtype,
            index_col=False,
            skipinitialspace=True,
            low_memory=False,
        )
        frame.index += len(self.comments) + 2
        return frame.rename(columns=str.strip).loc[: frame.last_valid_index()]

    def numbers(self, column: pd.Series) -> FloatArray:
        numbers = pd.to_numeric(column, errors="coerce")
        for line, value in column[numbers.isna() & column.notna()].head(1).items():
            cure = (
                "Save the file with decimal points"
                if _DECIMAL_COMMA.fullmatch(value)
                else "Correct or delete that line"
            )
            raise InputError(
                f"{self.path}, line {line}: {value!r} under '{column.name}' is not a number. {cure}"
            )
        return numbers.to_numpy(float)


def is_text(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def read(path: str, entry: DatasetEntry) -> Recording:
    table = Table.open(path, entry.encoding)
    check_size(path, table.n_columns)
    frame = table.load()
    frame = frame.drop(columns=[name for name in frame if name.startswith("Unnamed")])
    if any(map(_TIME.search, frame)):  # the stamps tell whether an empty row stands for a sample
        frame = frame.dropna(how="all")
    worded = [
        name for name in frame if _holds_words(frame[name]) or _holds_fractions(frame[name], entry)
    ]
    columns = {name: table.numbers(frame[name]) for name in frame if name not in worded}
    if not columns or len(frame) < 2:
        raise InputError(
            f"{path}: cannot be read as an EEG recording: it has no columns of numbers"
        )
    clocks = sorted(filter(_TIME.search, frame), key=worded.__contains__)
    times = next((_stamps(frame[name]) for name in clocks), None)
    rate, times = _clock(table, times, entry)
    is_marker = [
        bool(MARKER.search(name)) or name in (entry.stim_channel, entry.target_channel)
        for name in columns
    ]
    data = np.array(list(columns.values())) * np.where(is_marker, 1, 1e-6)[:, None]
    info = mne.create_info(list(columns), rate, np.where(is_marker, "stim", "eeg").tolist())
    labels = tuple(_labels(frame[name]) for name in worded if name not in clocks)
    recording = Recording(mne.io.RawArray(data, info), path, other_events=labels)
    return (
        recording
        if times is None
        else timestamps.with_gaps(recording, times, timestamps.gaps(times, rate))
    )


def _stamps(column: pd.Series) -> FloatArray:
    """Numbers as they are, and dates as seconds. A blank lies between its neighbours."""
    if _holds_words(column):
        dates = pd.to_datetime(column, format="mixed", errors="coerce", utc=True)
        column = (dates - dates.min()).dt.total_seconds()
    return pd.to_numeric(column).interpolate(limit_direction="both").to_numpy(float)


def _holds_fractions(column: pd.Series, entry: DatasetEntry) -> bool:
    """Markers such as 8.57, each on its own: names, and not codes that resampling has smeared."""
    is_marker = MARKER.search(column.name) or column.name == entry.stim_channel
    if not (is_marker and pd.api.types.is_numeric_dtype(column)):
        return False
    values = column.fillna(0).to_numpy()
    is_smeared = (values[1:] != values[:-1]) & (values[1:] != 0) & (values[:-1] != 0)
    return bool((np.abs(values - np.rint(values)) > 1e-6).any() and not is_smeared.any())


def _holds_words(column: pd.Series) -> bool:
    """Rather than numbers with a slip among them."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    values = column.dropna().astype(str).drop_duplicates().head(1000)
    return bool(values.str.fullmatch(r"[-+−\d\s.,'eE]+").mean() <= 0.5)


def _labels(column: pd.Series) -> Events:
    """An event wherever a word begins."""
    if pd.api.types.is_numeric_dtype(column):
        column = column.map("{:.10g}".format, na_action="ignore")
    words = column.fillna("").astype(str).str.strip().replace("0", "")
    begins = ((words != "") & (words != words.shift())).to_numpy()
    return Events.of(f"column {column.name}", np.flatnonzero(begins), words[begins])


def _clock(
    table: Table, times: FloatArray | None, entry: DatasetEntry
) -> tuple[float, FloatArray | None]:
    """The rate, and the time stamps in seconds where they can be used."""
    stated = _STATED_RATE.search("".join(table.comments))
    rate = entry.rate or (float(stated[1]) if stated else None)
    stamped = None
    if times is not None and np.isfinite(times).all():
        times, stamped = _in_seconds(times)
    if stamped is not None and stamped < 0:
        raise InputError(f"{table.path}: its time stamps run backwards; sort its rows by time")
    if rate and stamped and abs(stamped / rate - 1) > RATE_TOLERANCE:
        raise InputError(
            f"{table.path}: `rate` is {rate:g} Hz, but its time stamps show {stamped:.1f} Hz"
        )
    if rate is None and stamped is None:
        raise MissingRate(
            f"{table.path}: has no time stamps in seconds or ms; give its `rate` in Hz"
        )
    return rate or float(round(stamped or 0)), times if stamped else None


def _in_seconds(times: FloatArray) -> tuple[FloatArray, float | None]:
    """Stamps in seconds or milliseconds, and the rate that they show. A counter shows none."""
    if not (np.diff(times) == 1).all():
        for seconds in (times, times / 1000):
            rate = timestamps.rate_of(seconds)
            if rate and 50 <= abs(rate) <= 20_000:
                return seconds, rate
    return times, None
