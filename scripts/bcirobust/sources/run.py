"""What every reader returns: stretches of EEG with named events."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from bcirobust.arrays import BoolArray, FloatArray, IntArray, TextArray


@dataclass(frozen=True)
class Run:
    file: str
    signals: FloatArray
    """(channels, samples), unfiltered."""
    channels: tuple[str, ...]
    rate: float
    unit: str
    onsets: IntArray
    """The sample of each flash, flicker onset or cue, in order."""
    events: TextArray
    session: str = ""
    run: str = ""
    spans: IntArray | None = None
    """(events, 2): the samples that belong to each event, where the run is a row of epochs."""
    is_target: BoolArray | None = None
    """P300: whether each flash showed the character that the user attended to."""
    text: str | None = None
    """P300: the characters that the user attended to."""
    stimulus_seconds: float | None = None
    """SSVEP: how long the flicker lasts."""
    bad_channels: frozenset[str] = field(default_factory=frozenset)

    def find(self, names: Iterable[str]) -> list[int]:
        """The indices of the events of these names."""
        return np.flatnonzero(np.isin(self.events, list(names))).tolist()

    def span(self, event: int) -> tuple[int, int]:
        """First sample and end of the continuous signal around an event."""
        return (0, self.signals.shape[1]) if self.spans is None else tuple(self.spans[event])


def code_onsets(codes: FloatArray | IntArray) -> IntArray:
    """Samples at which a stim channel takes a new non-zero value, the very first one included."""
    return np.flatnonzero((np.diff(codes, prepend=0) != 0) & (codes != 0))


def code_names(codes: FloatArray | IntArray) -> TextArray:
    return np.rint(codes).astype(int).astype(str)


def join_epochs(epochs: FloatArray, lead: int) -> tuple[FloatArray, IntArray, IntArray]:
    """Signals, onsets and spans of (epochs, channels, samples) that start `lead` samples early."""
    starts = np.arange(len(epochs)) * epochs.shape[2]
    return np.hstack(list(epochs)), starts + lead, np.c_[starts, starts + epochs.shape[2]]
