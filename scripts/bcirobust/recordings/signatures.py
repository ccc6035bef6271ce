"""Telling that two trials are the same stretch of EEG, also after filtering or cleaning.

A trial's signature is the phase of its spectrum. Rescaling and zero-phase filters leave that as it
is, and between different trials it is as good as random.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Self

import numpy as np

from bcirobust.arrays import FloatArray, IntArray, TextArray
from bcirobust.errors import InputError

if TYPE_CHECKING:
    from bcirobust.recordings.cuts import Cut

BAND, LONGEST_SECONDS = (4, 30), 2.0
NARROW_BAND = (8, 12)
"""What is left of a copy that was filtered hard."""
COMPARED_CHANNELS, FEWEST_PHASES = 8, 20
IDENTICAL, NEAR = 1e-3, 0.3
"""Distances to a copy and to a processed copy, as shares of that to unrelated neighbours."""
FEWEST_NEAR, NEAR_SHARE = 3, 0.25
"""So many trials, and such a share of the smaller file's, have to be near."""
UNRELATED_RANK = 5
_HALF_TURN = 127


@dataclass(frozen=True)
class Signatures:
    phases: IntArray
    """(trials, channels, frequencies), as int8."""
    hertz: FloatArray
    channels: tuple[str, ...]
    files: TextArray
    subject: str = ""

    @classmethod
    def of(cls, cuts: Sequence[Cut], channels: tuple[str, ...]) -> Self:
        rate = cuts[0].run.rate
        length = min(round(LONGEST_SECONDS * rate), *(cut.end - cut.start for cut in cuts))
        hertz = np.fft.rfftfreq(length, 1 / rate)
        in_band = (BAND[0] - 1e-6 <= hertz) & (hertz <= BAND[1] + 1e-6)
        phases = [_phases(cut.signal(channels, end=cut.start + length))[:, in_band] for cut in cuts]
        files = np.array([cut.run.file for cut in cuts])
        return cls(
            np.rint(np.array(phases) * _HALF_TURN / np.pi).astype(np.int8),
            hertz[in_band],
            channels,
            files,
        )


def _phases(signal: FloatArray) -> FloatArray:
    if len(signal) > 2:  # so that the reference does not matter
        signal = signal - signal.mean(axis=0)
    return np.angle(np.fft.rfft(np.diff(signal, prepend=signal[:, :1])))


def check_distinct(people: Sequence[Signatures]) -> None:
    """Refuse trials that stand twice, under one person or under two."""
    shared = sorted(set.intersection(*(set(person.channels) for person in people)))
    if not shared:
        return
    channels = shared[:: -(-len(shared) // COMPARED_CHANNELS)]
    n_bins = min(person.phases.shape[2] for person in people)
    phases = np.concatenate(
        [p.phases[:, [p.channels.index(name) for name in channels], :n_bins] for p in people]
    )
    owners = [
        f"{file} (subject {person.subject})" if person.subject else file
        for person in people
        for file in person.files
    ]
    hertz = people[0].hertz[:n_bins]
    for compared in (phases, phases[..., (NARROW_BAND[0] <= hertz) & (hertz <= NARROW_BAND[1])]):
        if compared[0].size >= FEWEST_PHASES:  # fewer may agree by chance
            _check_pairs(compared, owners)


def _check_pairs(phases: IntArray, owners: Sequence[str]) -> None:
    partners, distances, unrelated = _nearest(phases.reshape(len(phases), -1))
    pairs, sizes = (
        [(own, owners[partner]) for own, partner in zip(owners, partners, strict=True)],
        Counter(owners),
    )
    identical = set(compress(pairs, distances < IDENTICAL * unrelated))
    for (first, second), count in Counter(compress(pairs, distances < NEAR * unrelated)).items():
        if first == second and (first, second) in identical:
            raise InputError(f"{first}: holds {count} trials that are copies of each other")
        is_many = count >= max(FEWEST_NEAR, NEAR_SHARE * min(sizes[first], sizes[second]))
        if first != second and (is_many or (first, second) in identical):
            raise InputError(
                f"{first} and {second} hold the same EEG in {count} trials, so a decoder would be "
                "tested on what it was trained on. Move one away, or narrow `path` or `subjects`"
            )


def _nearest(phases: IntArray) -> tuple[IntArray, FloatArray, FloatArray]:
    """Each trial's nearest other one, its distance (0 to 2), and that of an unrelated neighbour."""
    angles = phases.astype(np.float32) * (np.pi / _HALF_TURN)
    points = np.hstack([np.cos(angles), np.sin(angles)]) / np.float32(
        np.sqrt(max(1, angles.shape[1]))
    )
    rank, found = min(UNRELATED_RANK, len(points) - 2), []
    for rows in np.array_split(np.arange(len(points)), len(points) // 1024 + 1):
        distances = 1 - points[rows] @ points.T
        distances[np.arange(len(rows)), rows] = np.inf
        found.append(
            (distances.argmin(1), distances.min(1), np.partition(distances, rank)[:, rank])
        )
    partners, nearest, unrelated = map(np.concatenate, zip(*found, strict=True))
    return partners, nearest, unrelated
