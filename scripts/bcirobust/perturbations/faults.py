"""Everyday faults, for the recorded trials of any paradigm. `docs/faults.md` gives their sources.

Every trial draws its own lots, from the seed, its person and its place alone. So all decoders meet
the same faults, and no trial depends on a later one. Channels are drawn by name, whatever their
order.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.errors import NotRun, listed
from bcirobust.filters import band_pass, slow_band_pass
from bcirobust.perturbations import scalp
from bcirobust.recordings.labels import ONLY_SUBJECT
from bcirobust.recordings.trials import UNNAMED, Recorded

LOOSE_NOISE = 5
"""Times the channel's deviation."""
DRIFT_HZ = 0.5
"""What lies below does not count towards that, since it depends on the amplifier."""
POPS_PER_SECOND, POP_DECAY_SECONDS = 0.5, 0.2
BLINKS_PER_SECOND, BLINK_SECONDS, GLANCE_SECONDS, GLANCE_SHARE = 0.25, 0.3, 0.6, 0.25
BURSTS_PER_SECOND, BURST_SECONDS, MUSCLE_BAND = 0.5, 0.5, (20, 200)
FEWEST_FOR_A_SPLINE = 6
JITTER, FEWEST_WITH_ROOM = 0.25, 0.9


@dataclass(frozen=True)
class Lots:
    seed: int
    hum_hz: float = 50
    subject: str = ONLY_SUBJECT

    @classmethod
    def for_person(cls, trials: Recorded, seed: int, hum_hz: float = 50) -> Self:
        return cls(
            seed, hum_hz, ONLY_SUBJECT if trials.subject.startswith(UNNAMED) else trials.subject
        )

    def of_trial(self, trial: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, 1, trial, *self.subject.encode()])

    def of_session(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, 0, *self.subject.encode()])


def flat[Trials: Recorded](trials: Trials, share: float, lots: Lots) -> Trials:
    """This share of the channels holds its mean, anew in each trial."""
    return trials.changed(
        lambda trial, signal: deadened(signal, _failing(trials, share, lots.of_trial(trial)))
    )


def deadened(signal: FloatArray, rows: IntArray | list[int]) -> FloatArray:
    signal[rows] = signal[rows].mean(axis=1, keepdims=True)
    return signal


def loose[Trials: Recorded](trials: Trials, share: float, lots: Lots) -> Trials:
    """This share of the channels carries only white noise, anew in each trial."""

    def change(trial: int, signal: FloatArray) -> FloatArray:
        rng = lots.of_trial(trial)
        rows = _failing(trials, share, rng)
        if not len(rows):
            return signal
        without_drift = slow_band_pass(signal[rows], (DRIFT_HZ, 0.49 * trials.rate), trials.rate)
        deviations = without_drift.std(axis=1, keepdims=True)
        signal = deadened(signal, rows)
        signal[rows] += LOOSE_NOISE * deviations * rng.normal(size=(len(rows), signal.shape[1]))
        return signal

    return trials.changed(change)


def pop[Trials: Recorded](trials: Trials, microvolts: float, lots: Lots) -> Trials:
    """One electrode a trial steps by so much, again and again, and decays."""
    size = microvolts * _microvolt(trials)

    def change(trial: int, signal: FloatArray) -> FloatArray:
        rng = lots.of_trial(trial)
        row = rng.choice(_by_name(trials))
        for since in _events(signal, trials.rate, POPS_PER_SECOND, 0, rng):
            decay = np.exp(-since.clip(0) / POP_DECAY_SECONDS)
            signal[row] += rng.choice([-size, size]) * decay * (since >= 0)
        return signal

    return trials.changed(change)


def blink[Trials: Recorded](trials: Trials, microvolts: float, lots: Lots) -> Trials:
    """Blinks that reach so much at Fp1, and as many glances to a side of a quarter of that at
    F8."""
    size, channels = microvolts * _microvolt(trials), _placed(trials)
    upwards, sideways = (scalp.eye_pattern(channels, sideways) for sideways in (False, True))

    def change(trial: int, signal: FloatArray) -> FloatArray:
        rng = lots.of_trial(trial)
        for since in _events(signal, trials.rate, BLINKS_PER_SECOND, BLINK_SECONDS, rng):
            signal += np.outer(size * upwards, _bump(since / BLINK_SECONDS))
        for since in _events(signal, trials.rate, BLINKS_PER_SECOND, GLANCE_SECONDS, rng):
            held = np.minimum(1, 20 * _bump(since / GLANCE_SECONDS))
            signal += np.outer(rng.choice([-size, size]) * GLANCE_SHARE * sideways, held)
        return signal

    return trials.changed(change)


def muscle[Trials: Recorded](trials: Trials, microvolts: float, lots: Lots) -> Trials:
    """Bursts of broadband noise of this RMS, each from one place at the edge of the cap."""
    size, order = microvolts * _microvolt(trials), _by_name(trials)
    patterns = scalp.muscle_patterns(sorted(_placed(trials)))[:, np.argsort(order)]
    band = MUSCLE_BAND[0], min(MUSCLE_BAND[1], 0.45 * trials.rate)
    if band[0] >= band[1]:
        raise NotRun("the sampling rate is too low for it")

    def change(trial: int, signal: FloatArray) -> FloatArray:
        rng = lots.of_trial(trial)
        noise = band_pass(rng.normal(size=signal.shape[1:]), band, trials.rate)
        for since in _events(signal, trials.rate, BURSTS_PER_SECOND, BURST_SECONDS, rng):
            during = (since >= 0) & (since < BURST_SECONDS)
            burst = noise[during] / noise[during].std()
            signal[:, during] += np.outer(size * rng.choice(patterns), burst)
        return signal

    return trials.changed(change)


def mains[Trials: Recorded](trials: Trials, microvolts: float, lots: Lots) -> Trials:
    """Hum of this mean amplitude. Each channel has its own, between none and twice that."""
    if lots.hum_hz >= trials.rate / 2:
        raise NotRun("the sampling rate is too low for it")
    shares = _per_channel(trials, lots.of_session().random(len(trials.channels)))
    amplitudes = microvolts * _microvolt(trials) * shares / shares.mean()

    def change(trial: int, signal: FloatArray) -> FloatArray:
        cycles = lots.hum_hz * np.arange(signal.shape[1]) / trials.rate
        return signal + np.outer(
            amplitudes, np.sin(2 * np.pi * (cycles + lots.of_trial(trial).random()))
        )

    return trials.changed(change)


def gain[Trials: Recorded](trials: Trials, decibels: float, lots: Lots) -> Trials:
    """Each channel's gain is off for the whole session, by this RMS."""
    draws = _per_channel(trials, lots.of_session().normal(size=len(trials.channels)))
    gains = 10 ** (decibels * draws / np.sqrt(np.mean(draws**2)) / 20)
    return trials.changed(lambda _, signal: gains[:, None] * signal)


def cap_shift[Trials: Recorded](trials: Trials, millimetres: float, lots: Lots) -> Trials:
    """The cap has slid so far, in one direction for the whole session."""
    if len(channels := _placed(trials)) < FEWEST_FOR_A_SPLINE:
        raise NotRun(f"it needs at least {FEWEST_FOR_A_SPLINE} electrodes")
    mixing = scalp.shifted_cap(
        channels, millimetres / 1000, lots.of_session().uniform(0, 2 * np.pi)
    )

    def change(_: int, signal: FloatArray) -> FloatArray:
        offsets = signal.mean(axis=1, keepdims=True)  # which are the electrodes' own
        return offsets + mixing @ (signal - offsets)

    return trials.changed(change)


def markers[Trials: Recorded](trials: Trials, milliseconds: float, lots: Lots) -> Trials:
    """Each marker comes so late, give or take a quarter. A trial with no room stays on time."""
    delay = milliseconds / 1000 * trials.rate
    has_room = np.array(
        [np.isfinite(t[:, : round((1 + JITTER) * delay)]).all() for t in trials.tails]
    )
    if has_room.sum() < min(FEWEST_WITH_ROOM * len(trials), max(1, len(trials) - 1)):
        raise NotRun("the epochs end with the window, which leaves no room")

    def delays(trial: int, count: int) -> IntArray:
        shares = lots.of_trial(trial).uniform(1 - JITTER, 1 + JITTER, count)
        return np.rint(delay * shares).astype(int) * has_room[trial]

    return trials.marked_late(delays)


def referenced_like[Trials: Recorded](sound: Recorded, faulty: Trials) -> Trials:
    """An average reference is taken after an electrode has failed, and spreads its fault."""
    if not sound.is_average_referenced:
        return faulty
    return faulty.changed(lambda _, signal: signal - signal.mean(axis=0))


@dataclass(frozen=True)
class Fault:
    change: Callable[..., Recorded]
    sizes: tuple[float, float, float]
    """At severity 1, 2 and 3; a share, where the unit is `channels`."""
    unit: str

    def apply(self, trials: Recorded, size: float, lots: Lots) -> Recorded:
        return referenced_like(trials, self.change(trials, size, lots))

    def stated(self, trials: Recorded, size: float) -> float:
        return _n_failing(trials, size) if self.unit == "channels" else size


FAULTS = {
    "flat": Fault(flat, (1 / 16, 1 / 8, 1 / 4), "channels"),
    "loose": Fault(loose, (1 / 16, 1 / 8, 1 / 4), "channels"),
    "pop": Fault(pop, (100, 300, 1000), "µV"),
    "blink": Fault(blink, (100, 200, 400), "µV at Fp1"),
    "muscle": Fault(muscle, (10, 30, 100), "µV RMS"),
    "mains": Fault(mains, (5, 20, 100), "µV"),
    "gain": Fault(gain, (1, 3, 6), "dB RMS"),
    "cap_shift": Fault(cap_shift, (5, 10, 20), "mm"),
    "markers": Fault(markers, (10, 30, 100), "ms"),
}


def _by_name(trials: Recorded) -> IntArray:
    return np.argsort(trials.channels)


def _per_channel(trials: Recorded, draws: FloatArray) -> FloatArray:
    return draws[np.argsort(_by_name(trials))]


def _failing(trials: Recorded, share: float, rng: np.random.Generator) -> IntArray:
    """Those of a smaller share are among those of a larger."""
    return rng.permutation(_by_name(trials))[: _n_failing(trials, share)]


def _n_failing(trials: Recorded, share: float) -> int:
    return max(1, round(share * len(trials.channels))) if share else 0


def _microvolt(trials: Recorded) -> float:
    if (microvolt := trials.microvolt) is None:
        raise NotRun("the recording's unit is unknown")
    return microvolt


def _placed(trials: Recorded) -> tuple[str, ...]:
    if unknown := [name for name in trials.channels if not scalp.has_place(name)]:
        raise NotRun(f"the place of {listed(unknown, 3)} is unknown")
    return trials.channels


def _events(
    signal: FloatArray, rate: float, per_second: float, seconds: float, rng: np.random.Generator
) -> Iterator[FloatArray]:
    """For each event, every sample's time since it began. There is one in each stretch of
    1 / `per_second`, or else one in the trial, and it lasts `seconds`."""
    count = max(1, round(per_second * signal.shape[1] / rate))
    stretch = signal.shape[1] // count
    for start in stretch * np.arange(count) + rng.integers(
        max(1, stretch - round(seconds * rate)), size=count
    ):
        yield (np.arange(signal.shape[1]) - start) / rate


def _bump(progress: FloatArray) -> FloatArray:
    """Rises to 1 and falls again between 0 and 1."""
    return np.sin(np.pi * progress.clip(0, 1)) ** 2
