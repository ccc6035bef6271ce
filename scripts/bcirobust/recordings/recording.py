"""How EEG enters, whatever it comes from: an MNE object, and what MNE has no place for."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import mne
import numpy as np
from numpy.typing import ArrayLike

from bcirobust.arrays import BoolArray, FloatArray, IntArray, TextArray
from bcirobust.errors import listed
from bcirobust.recordings.labels import natural_order

TARGET_FLAGS = "target flags"
"""The channel in which a reader puts a format's own P300 target flags."""


@dataclass(frozen=True)
class Events:
    """The events of one source, in order."""

    source: str
    """As a message names it."""
    onsets: IntArray
    """In samples. They may lie outside the signal."""
    names: TextArray
    fault: str = ""
    """Why this source cannot be trusted, if so."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, source: str, onsets: ArrayLike, names: Iterable[object]) -> Self:
        samples = np.rint(np.asarray(onsets, float)).astype(int)
        order = np.argsort(samples, kind="stable")
        return cls(source, samples[order], np.array([str(name) for name in names], str)[order])

    def __len__(self) -> int:
        return len(self.onsets)

    def take(self, which: BoolArray | IntArray) -> Self:
        return replace(self, onsets=self.onsets[which], names=self.names[which])

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(self.names.tolist())
        return {name: counts[name] for name in sorted(counts, key=natural_order)}

    def summary(self, most: int = 20) -> str:
        return listed((f"{name!r} × {count}" for name, count in self.counts.items()), most)


@dataclass(frozen=True)
class Recording:
    content: mne.io.BaseRaw | mne.BaseEpochs
    file: str
    """As a message names it."""
    session: str = ""
    run: str = ""
    unit: str = "V"
    """Of the numbers in `content`."""
    listed_events: tuple[Events, ...] = ()
    """From a file of events or a named stream. They go before any in `content`."""
    other_events: tuple[Events, ...] = ()
    """From streams or columns of text. They rank with the stim channels."""
    text: str | None = None
    """P300: the characters that the user attended to."""
    stimulus_seconds: float | None = None
    """SSVEP: how long the flicker lasts."""
    without_pauses: Callable[[FloatArray], FloatArray] = np.asarray
    """From seconds on the clock since the first sample to seconds of recorded signal."""
    notes: tuple[str, ...] = ()


def as_raw(
    signals: FloatArray,
    channels: Sequence[str],
    rate: float,
    onsets: IntArray,
    names: ArrayLike,
    is_target: BoolArray | None = None,
) -> mne.io.RawArray:
    """EEG (channels, samples) with named events at these samples, some of them target flashes."""
    types = ["eeg"] * len(channels)
    if is_target is not None:
        flags = np.zeros(signals.shape[1])
        flags[onsets] = is_target
        signals, channels, types = (
            np.vstack([signals, flags]),
            [*channels, TARGET_FLAGS],
            [*types, "misc"],
        )
    raw = mne.io.RawArray(signals, mne.create_info(list(channels), rate, types), verbose="warning")
    return raw.set_annotations(mne.Annotations(onsets / rate, 0, np.asarray(names).astype(str)))
