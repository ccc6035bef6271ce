"""Motor-imagery trials as the networks see them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bcirobust.arrays import BoolArray, FloatArray, IntArray, TextArray
from bcirobust.errors import InputError

_PER_TRIAL = ("signals", "labels", "subjects", "sessions", "is_test")


@dataclass(frozen=True)
class ImageryTrials:
    signals: FloatArray
    """(trials, channels, samples), filtered and normalised, in the order of recording."""
    labels: IntArray
    subjects: TextArray
    sessions: TextArray
    is_test: BoolArray
    classes: tuple[str, ...]
    channels: tuple[str, ...]
    rate: float

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, which: BoolArray | IntArray | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[which] for name in _PER_TRIAL})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        for part in parts[1:]:
            parts[0].check_compatible(part)
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(p, name) for p in parts]) for name in _PER_TRIAL
        }
        return replace(parts[0], **joined)

    def check_compatible(self, other: Self) -> None:
        for name, cure in (("channels", "exclude_channels"), ("classes", "events")):
            if differing := set(getattr(self, name)) ^ set(getattr(other, name)):
                raise InputError(
                    f"subjects {self.subjects[0]} and {other.subjects[0]} differ in their {name} "
                    f"({', '.join(sorted(differing))}); set the dataset's `{cure}`"
                )


def stretches(sessions: TextArray, is_test: BoolArray) -> list[IntArray]:
    """Indices of the trials that online steps run through together.

    These start afresh in each session, and at the split, so that no test trial reaches a
    training trial even where it was recorded first.
    """
    keys = list(zip(sessions.tolist(), is_test.tolist(), strict=True))
    return [np.flatnonzero([key == one for key in keys]) for one in dict.fromkeys(keys)]
