"""Motor-imagery trials: as they were recorded, and as a classifier sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from bcirobust.arrays import BoolArray, FloatArray, IntArray, TextArray
from bcirobust.errors import InputError, listed
from bcirobust.recordings.reading import Reading
from bcirobust.recordings.trials import DIGESTED, Recorded


@dataclass(frozen=True, repr=False)
class RecordedImagery(Recorded):
    """In the order of recording.

    A signal ends with its trial's window. Before that comes what was recorded since the trial
    before, which lets a filter settle, and before that the padding.
    """

    sessions: TextArray
    is_test: BoolArray
    window: tuple[float, ...]
    """In seconds from the cue."""

    paradigm = "imagery"
    PER_TRIAL = (*Recorded.PER_TRIAL, "sessions", "is_test")

    @cached_property
    def normalised(self) -> dict[str, NormalisedTrials]:
        """What front ends have made of these trials, for `FrontEnd.remembering`."""
        return {}

    def span(self, trial: int) -> slice:
        return slice(-self.lengths[trial], None)

    @staticmethod
    def _telling(samples: FloatArray) -> FloatArray:
        return samples[-DIGESTED:]


@dataclass(frozen=True)
class NormalisedTrials:
    """The windows of one or more people, after a front end."""

    signals: FloatArray
    """(trials, channels, samples)."""
    labels: IntArray
    subjects: TextArray
    sessions: TextArray
    is_test: BoolArray
    classes: tuple[str, ...]
    channels: tuple[str, ...]
    rate: float
    reading: Reading

    PER_TRIAL: ClassVar[tuple[str, ...]] = ("signals", "labels", "subjects", "sessions", "is_test")

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, which: BoolArray | IntArray | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[which] for name in self.PER_TRIAL})

    @classmethod
    def join(cls, people: Sequence[Self]) -> Self:
        first = people[0]
        for other in people[1:]:
            if differing := set(first.classes) ^ set(other.classes):
                raise InputError(
                    f"subjects {first.subjects[0]} and {other.subjects[0]} differ in their classes "
                    f"({listed(sorted(differing))}); set the dataset's `events`"
                )
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(person, name) for person in people])
            for name in cls.PER_TRIAL
        }
        return replace(first, **joined)


def stretches(sessions: TextArray, is_test: BoolArray) -> list[IntArray]:
    """Indices of the trials that online steps run through together.

    These start afresh in each session, and at the split, so that no test trial reaches a
    training trial even where it was recorded first.
    """
    keys = list(zip(sessions.tolist(), is_test.tolist(), strict=True))
    return [np.flatnonzero([key == one for key in keys]) for one in dict.fromkeys(keys)]
