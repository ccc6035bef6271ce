"""Which rows of a speller table stand for a dataset."""

import pandas as pd

from bcirobust.reporting.tables.files import DATASET, EVERYONE

SPELLER = [*DATASET, "paradigm"]
CONDITION = [*SPELLER, "victim", "perturbation", "repeats"]


def shared_repeats(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows at numbers of repeats that all of a dataset's subjects have; all of SSVEP's."""
    subjects = frame.subject.where(frame.subject != EVERYONE)
    having = subjects.groupby([frame.dataset, frame.repeats.fillna(0)]).transform("nunique")
    return frame[having == subjects.groupby(frame.dataset).transform("nunique")]


def most_repeats(frame: pd.DataFrame) -> pd.DataFrame:
    """At the most repeats that a dataset's subjects share; where they share none, at their own."""
    repeats, is_shared = frame.repeats.fillna(0), frame.index.isin(shared_repeats(frame).index)
    shared = repeats.where(is_shared).groupby(frame.dataset).transform("max")
    own = repeats.groupby([frame.dataset, frame.subject]).transform("max")
    return frame[repeats == shared.fillna(own)]


def to_pool(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows that a mean over subjects takes in."""
    return shared_repeats(frame[frame.groupby("dataset").subject.transform("nunique") > 1])


def overall(table: pd.DataFrame) -> pd.DataFrame:
    """Of one dataset: the rows for the mean over subjects, where there are any."""
    return table[table.subject == EVERYONE] if (table.subject == EVERYONE).any() else table
