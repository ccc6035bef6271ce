"""Simulated people at a P300 speller, at an SSVEP speller, and imagining movements."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bcirobust.arrays import BoolArray, FloatArray, IntArray
from bcirobust.recordings.public.wadsworth import CHANNELS as ALL_CHANNELS
from bcirobust.recordings.recording import Recording, as_raw
from bcirobust.recordings.simulation.head import Head, rhythm
from bcirobust.recordings.subject import Subject

# The first `n_channels` of each are used; the rest of the 64 follow.
P300_CHANNELS = ("Cz", "Pz", "Fz", "Oz", "P3", "P4", "PO7", "PO8", "F3", "F4", "C3", "C4", "CPz")
SSVEP_CHANNELS = ("Oz", "O1", "O2", "POz", "PO3", "PO4", "Pz", "PO7", "PO8")
IMAGERY_CHANNELS = (
    *("C3", "C4", "Cz", "FC3", "FC4", "CP3", "CP4", "Fz", "Pz", "C1", "C2", "C5", "C6", "FCz"),
    *("CPz", "FC1", "FC2", "CP1", "CP2", "P1", "P2", "POz"),
)
# Where imagining each movement quietens the sensorimotor rhythms.
MOTOR_AREAS = {"left_hand": "C4", "right_hand": "C3", "feet": "Cz", "tongue": "FCz"}


class Person:
    def __init__(
        self, subject: Subject, preferred: tuple[str, ...], rate: float, sensor: float
    ) -> None:
        self.options = subject.entry.model_dump()
        self.rng = np.random.default_rng([self.options["seed"], int(subject.name)])
        self.channels = tuple(dict.fromkeys(preferred + ALL_CHANNELS))[: self.options["n_channels"]]
        self.rate, self.sensor_microvolts = rate, sensor
        self.head = Head.draw(self.channels, self.rng)
        self.alpha_pattern = self.head.source("POz", self.rng)
        self.alpha = self.rng.uniform(9, 12)

    def at_rest(self, n_samples: int) -> FloatArray:
        alpha = 3 * rhythm(self.alpha, n_samples, self.rate, self.rng)
        return self.head.noise(n_samples, self.rate, self.sensor_microvolts, self.rng) + np.outer(
            self.alpha_pattern, alpha
        )

    def recording(
        self,
        signals: FloatArray,
        onsets: IntArray,
        names: ArrayLike,
        is_target: BoolArray | None = None,
        **rest: Any,
    ) -> Recording:
        raw = as_raw(signals.astype(np.float32), self.channels, self.rate, onsets, names, is_target)
        return Recording(raw, "the simulation", unit="µV", **rest)


def p300(subject: Subject) -> Iterator[Recording]:
    """One run per character, at Competition III's timing."""
    person, interval = Person(subject, P300_CHANNELS, 240.0, sensor=4.0), 42
    rng, time = person.rng, np.arange(192) / person.rate

    def wave(under: str, microvolts: float, latency: float, width: float) -> FloatArray:
        course = microvolts * np.exp(-(((time - latency) / width) ** 2) / 2)
        return np.outer(person.head.source(under, rng), course)

    visual = wave("Oz", 2.0, 0.10, 0.02) + wave("Oz", -2.0, 0.17, 0.03)
    attended = wave("CPz", rng.uniform(9, 11), rng.uniform(0.3, 0.38), 0.06)
    attended += wave("PO7", -4.0, 0.2, 0.03)
    for _ in range(person.options["n_trials"]):
        codes = np.concatenate([rng.permutation(12) for _ in range(person.options["n_repeats"])])
        onsets = interval * np.arange(len(codes))
        is_target = np.isin(codes, rng.integers(6, size=2) + np.array([0, 6]))
        signals = person.at_rest(int(onsets[-1]) + len(time))
        for onset, target in zip(onsets, is_target, strict=True):
            signals[:, onset : onset + len(time)] += (
                visual + target * rng.gamma(4, 1 / 4) * attended
            )
        yield person.recording(signals, onsets, codes + 1, is_target=is_target)


def ssvep(subject: Subject) -> Iterator[Recording]:
    """One run per block; the response has three harmonics and starts 130 ms after the flicker."""
    person, seconds = Person(subject, SSVEP_CHANNELS, 250.0, sensor=3.0), 4.0
    rng, n_targets = person.rng, person.options["n_classes"]
    frequencies = np.round(8 + 8 * np.arange(n_targets) / n_targets, 2)
    time = np.arange(round(seconds * person.rate)) / person.rate - 0.13
    patterns = np.array([person.head.source("Oz", rng) for _ in range(3)]).T
    amplitudes = rng.uniform(0.9, 1.1) * np.array([4.6, 2.0, 0.9])
    for block in range(person.options["n_trials"] // n_targets):
        signals = person.at_rest(n_targets * len(time))
        onsets = len(time) * np.arange(n_targets)
        for target, (onset, frequency) in enumerate(zip(onsets, frequencies, strict=True)):
            phases = np.outer([1, 2, 3], 2 * np.pi * frequency * time + target * np.pi / 2)
            response = patterns * amplitudes @ np.sin(phases) * (time >= 0)
            signals[:, onset : onset + len(time)] += rng.gamma(9, 1 / 9) * response
        events = np.array([f"{frequency:g}" for frequency in frequencies])
        yield person.recording(
            signals, onsets, events, run=str(block + 1), stimulus_seconds=seconds
        )


def imagery(subject: Subject) -> Iterator[Recording]:
    """Two sessions; the electrodes' contact changes a little between them."""
    person, spacing = Person(subject, IMAGERY_CHANNELS, 250.0, sensor=0.6), 1500
    rng, n_trials = person.rng, person.options["n_trials"] // 2
    classes = np.array(list(MOTOR_AREAS)[: person.options["n_classes"]])
    patterns = {name: person.head.source(area, rng) for name, area in MOTOR_AREAS.items()}
    mu, beta, depth = rng.uniform(9, 13), rng.uniform(18, 25), rng.uniform(0.3, 0.45)
    strength = rng.lognormal(np.log(4), 0.2, len(patterns))
    time = np.arange(spacing) / person.rate - 1.5
    imagining = np.clip(2 * time - 0.6, 0, 1) * np.clip(2 * (4.5 - time), 0, 1)
    for session in ("1", "2"):
        events = rng.permutation(np.resize(classes, n_trials))
        signals = person.at_rest(n_trials * spacing)
        for (name, pattern), microvolts in zip(patterns.items(), strength, strict=True):
            suppression = (events == name) * np.minimum(depth * rng.gamma(6, 1 / 6, n_trials), 0.9)
            envelope = rng.lognormal(0, 0.1, (n_trials, 1)) * (1 - np.outer(suppression, imagining))
            rhythms = [rhythm(centre, envelope.size, person.rate, rng) for centre in (mu, beta)]
            signals += np.outer(
                pattern, microvolts * envelope.ravel() * (rhythms[0] + rhythms[1] / 2)
            )
        signals *= rng.lognormal(0, 0.05, (len(signals), 1))
        onsets = spacing * np.arange(n_trials) + round(1.5 * person.rate)
        yield person.recording(signals, onsets, events, session=session)
