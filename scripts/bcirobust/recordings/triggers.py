"""Events from a channel of trigger codes, without what a trigger port adds by accident."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import mne
import numpy as np
import pandas as pd

from bcirobust.arrays import BoolArray, FloatArray, IntArray
from bcirobust.recordings.recording import Events

GLITCH_SAMPLES, GLITCH_SECONDS = 2, 0.002
"""A glitch lasts no longer than the longer of these."""
SPIKE = 2.5
"""How many times longer than a spike its code usually lasts."""
ROUNDING = 0.2
"""How far a file's number format may move a code."""


@dataclass(frozen=True)
class Steps:
    """The stretches over which a channel holds one code, zeros included."""

    starts: IntArray
    codes: IntArray
    end: int

    @classmethod
    def of(cls, codes: IntArray, rate: float) -> Self:
        with mne.use_log_level("warning"):
            raw = mne.io.RawArray(codes[None], mne.create_info(["codes"], rate, "stim"))
            changes = mne.find_events(
                raw, "codes", "step", consecutive=True, shortest_event=1, initial_event=True
            )
        changes = changes[(changes[:, 0] > 0) & (changes[:, 0] < len(codes))]
        return cls(np.r_[0, changes[:, 0]], np.r_[abs(codes[0]), changes[:, 2]], len(codes))

    @property
    def lengths(self) -> IntArray:
        return np.diff(self.starts, append=self.end)

    def recoded(self, codes: IntArray) -> Self:
        """With other codes; neighbours that then agree become one step."""
        changed = np.diff(codes, prepend=-1) != 0
        return replace(self, starts=self.starts[changed], codes=codes[changed])

    def without(self, unwanted: BoolArray) -> Self:
        """The step before each unwanted one lasts through it."""
        return self.recoded(pd.Series(self.codes).mask(unwanted).ffill().fillna(0).to_numpy(int))


def decode(
    name: str, values: FloatArray, rate: float, is_cue: Callable[[str], bool], mask: int = -1
) -> Events:
    """An event wherever a code begins. `mask` has the bits that belong to the trigger."""
    source, values = f"channel {name}", np.nan_to_num(values)
    if np.abs(values).max() < 0.5:  # typed as EEG, so MNE took its codes for microvolts
        values = values * 1e6
    if np.abs(values - np.rint(values)).max() > ROUNDING:
        fault = (
            "holds values between whole numbers, so it was resampled or filtered, and its codes "
            "are lost. Take the events from the original recording, or from an `events_file`"
        )
        return replace(Events.of(source, [], []), fault=fault)
    steps, notes = Steps.of(np.rint(values).astype(int) & mask, rate), []
    if (glitches := _glitches(steps, rate, is_cue)).any():
        notes.append(f"{source} has {glitches.sum()} glitches, which are not events")
        steps = steps.without(glitches)
    if bits := _foreign_bits(steps, is_cue):
        notes.append(f"in {source}, the bits of value {bits} are not part of the cues' codes")
        steps = steps.recoded(steps.codes & ~bits)
    begins = (steps.codes != 0) & ~_resumed(steps) & ~_began_earlier(steps)
    return replace(Events.of(source, steps.starts[begins], steps.codes[begins]), notes=tuple(notes))


def _glitches(steps: Steps, rate: float, is_cue: Callable[[str], bool]) -> BoolArray:
    """Brief steps on the way between held codes, or far briefer than their code's other steps.

    A channel whose pulses all last one sample has none.
    """
    is_brief = steps.lengths <= max(GLITCH_SAMPLES, GLITCH_SECONDS * rate)
    is_passing = is_brief & _on_the_way(steps.codes, is_brief, is_cue)
    usual_lengths = (
        pd.Series(steps.lengths).mask(is_passing).groupby(steps.codes).transform("median")
    )
    glitches = is_passing | (is_brief & (usual_lengths.to_numpy() >= SPIKE * steps.lengths))
    glitches[[0, -1]] = False  # the recording's ends cut these short
    return glitches


def _on_the_way(codes: IntArray, is_brief: BoolArray, is_cue: Callable[[str], bool]) -> BoolArray:
    """Whether a line could pass through each code between the held ones on either side."""
    held = pd.Series(codes).mask(is_brief)
    before, after = (side.fillna(0).to_numpy(int) for side in (held.ffill(), held.bfill()))
    is_other = (codes != 0) & (codes != before) & (codes != after)
    has_their_bits = codes & ~(before | after) == 0
    lies_between = (np.minimum(before, after) < codes) & (codes < np.maximum(before, after))
    # A cue that is always brief, between held codes that are no cues, is how this lab marks cues.
    cues = [code for code in np.unique(codes) if code and is_cue(str(code))]
    is_always_brief = np.isin(codes, np.setdiff1d(cues, codes[~is_brief]))
    is_meant = is_always_brief & ~np.isin(before, cues) & ~np.isin(after, cues)
    return is_other & (has_their_bits | lies_between) & ~is_meant


def _foreign_bits(steps: Steps, is_cue: Callable[[str], bool]) -> int:
    """Bits that no cue uses and that come and go independently of one, as a button's do.

    They show where a step holds a cue together with them, between steps of only the one or the
    other. Bits that often change in the same sample as a cue's are part of another code.
    """
    codes = np.unique(steps.codes)
    cues = np.array([code for code in codes if code and is_cue(str(code))], int)
    # With a button held throughout, a cue's own code is never seen.
    cues = np.union1d(cues, [code for code in range(1, 256) if is_cue(str(code))]).astype(int)
    cue_bits = np.bitwise_or.reduce(cues)
    before, middle, after = steps.codes[:-2], steps.codes[1:-1], steps.codes[2:]
    own, foreign = middle & cue_bits, middle & ~cue_bits
    is_overlay = np.isin(own, cues)
    for side in (before, after):
        is_overlay &= (side != 0) & ((side == own) | (side == foreign))
    changes, found = steps.codes[1:] ^ steps.codes[:-1], 0
    for bits in np.unique(foreign[is_overlay & (foreign != 0)]):
        with_a_cue = changes[changes & bits != 0] & cue_bits != 0
        if with_a_cue.sum() <= len(with_a_cue) / 3:
            found |= int(bits)
    return found


def _resumed(steps: Steps) -> BoolArray:
    """In a channel that rests at zero, a code that comes back before the next zero was held."""
    is_zero = steps.codes == 0
    if is_zero.mean() < 1 / 6:
        return np.zeros_like(is_zero)
    return pd.DataFrame({"pulse": is_zero.cumsum(), "code": steps.codes}).duplicated().to_numpy()


def _began_earlier(steps: Steps) -> BoolArray:
    """A code at the first sample has an unknown onset, unless it lasts as long as the others."""
    lengths = steps.lengths
    others = lengths[1:-1][steps.codes[1:-1] != 0]
    return (steps.starts == 0) & (lengths < (others.min() if len(others) else 0))
