"""From runs to trials. No step looks past the end of the trial that it works on."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np
from scipy.signal import lfilter, resample_poly

from bcirobust.arrays import FloatArray
from bcirobust.config.dataset import Subject
from bcirobust.errors import InputError
from bcirobust.filters import band_pass
from bcirobust.imagery.trials import ImageryTrials, stretches
from bcirobust.sources.run import Run
from bcirobust.sources.screening import (
    Cut,
    check_events,
    read_runs,
    screen,
    skipped_events,
    test_mask,
)

LEAD_SECONDS = 8.0
"""How much of the signal before a trial is kept for the filter and the standardiser."""


def prepare(
    subject: Subject, *, window: Sequence[float], band: Sequence[float], rate: float, normalise: str
) -> tuple[ImageryTrials, list[str]]:
    """The subject's trials, and notes on what was left out."""
    runs = read_runs(subject)
    classes = _classes(runs, subject)
    cuts, names, notes = _cut(runs, classes, window)
    is_test = test_mask([cut.run for cut in cuts], subject.options)
    screened = screen(cuts, is_test, subject.options)
    class_names, labels = np.unique(names, return_inverse=True)
    if len(class_names) < 2 or len(set(labels[~is_test])) < len(class_names):
        raise InputError(
            f"{runs[0].file}: the training trials need every class, and at least two; "
            f"they have {', '.join(sorted(set(np.array(names)[~is_test])))}"
        )
    segments = [
        _resample(band_pass(s, band, runs[0].rate), runs[0].rate, rate) for s in screened.signals
    ]
    n_samples = round((window[1] - window[0]) * rate)
    sessions = np.array([cut.run.session for cut in cuts])
    signals = np.empty((len(cuts), len(screened.channels), n_samples), np.float32)
    for trials in stretches(sessions, is_test):
        padded = [_at_least(segments[trial], n_samples) for trial in trials]
        signals[trials] = NORMALISERS[normalise](padded, n_samples)
    prepared = ImageryTrials(
        signals,
        labels,
        np.full(len(cuts), subject.name),
        sessions,
        is_test,
        tuple(class_names.tolist()),
        screened.channels,
        rate,
    )
    return prepared, [*screened.notes, *notes, *skipped_events(runs, classes)]


def _classes(runs: Sequence[Run], subject: Subject) -> dict[str, str]:
    """The class of each event that is a cue."""
    if "events" in subject.options:
        check_events(runs, subject.options["events"])
        return {event: str(name) for event, name in subject.options["events"].items()}
    found = sorted({str(event) for run in runs for event in run.events})
    if subject.options["source"] == "recordings" and runs[0].spans is None:
        raise InputError(
            f"{runs[0].file}: say under `events` which of its events are cues, and of which class; "
            f"it has {', '.join(found) or 'none'}"
        )
    return {event: event for event in found}


def _cut(
    runs: Sequence[Run], classes: dict[str, str], window: Sequence[float]
) -> tuple[list[Cut], list[str], list[str]]:
    """Each trial together with the signal since the trial before it; the classes; notes."""
    cuts, names, notes = [], [], []
    for run in runs:
        previous_end = 0
        for event in run.find(classes):
            first, last = run.span(event)
            start = run.onsets[event] + round(window[0] * run.rate)
            end = start + round((window[1] - window[0]) * run.rate)
            if first <= start and end <= last:
                lead = max(first, previous_end, start - round(LEAD_SECONDS * run.rate))
                cuts.append(Cut(run, min(lead, start), end))
                names.append(classes[run.events[event]])
                previous_end = end
            elif run.spans is None:
                seconds = run.onsets[event] / run.rate
                notes.append(f"The trial at {seconds:.1f} s of {run.file} is cut off: left out.")
            else:
                begin, finish = ((edge - run.onsets[event]) / run.rate for edge in (first, last))
                raise InputError(
                    f"{run.file}: its epochs span {begin:g} to {finish:g} s, "
                    f"which does not hold the `window` of {window[0]:g} to {window[1]:g} s"
                )
    if not cuts:
        raise InputError(f"{runs[0].file}: holds no whole trial of the `window`'s length")
    return cuts, names, notes


def _resample(segment: FloatArray, old: float, new: float) -> FloatArray:
    """Resampled from the end backwards, so that the trial's samples do not shift with the lead."""
    ratio = Fraction(new / old).limit_denominator(2048)
    if ratio == 1:
        return segment
    backwards = resample_poly(segment[:, ::-1], ratio.numerator, ratio.denominator, axis=1)
    return backwards[:, ::-1]


def _at_least(segment: FloatArray, n_samples: int) -> FloatArray:
    """Rounding at two rates can leave an epoch a sample short."""
    return np.pad(segment, ((0, 0), (max(0, n_samples - segment.shape[1]), 0)), "edge")


def moving_standardise(signal: FloatArray, first_block: int, factor: float = 1e-3) -> FloatArray:
    """braindecode's exponential moving standardisation, without its unit-dependent floor."""

    def moving_mean(values: FloatArray) -> FloatArray:
        weights = (1 - (1 - factor) ** np.arange(1, values.shape[1] + 1)) / factor
        return lfilter([1], [1, factor - 1], values) / weights

    centred = signal - moving_mean(signal)
    deviation = np.sqrt(moving_mean(centred**2))
    block = signal[:, :first_block]
    centred[:, :first_block] = block - block.mean(axis=1, keepdims=True)
    deviation[:, :first_block] = block.std(axis=1, keepdims=True)
    return _divide(centred, deviation)


def standardise(segments: Sequence[FloatArray], n_samples: int) -> FloatArray:
    """The thesis's normalisation, across the session's trials in order."""
    ends = np.cumsum([segment.shape[1] for segment in segments])
    signal = moving_standardise(np.hstack(segments), first_block=min(1000, ends[0]))
    return np.stack([signal[:, end - n_samples : end] for end in ends])


def scale(segments: Sequence[FloatArray], n_samples: int) -> FloatArray:
    """Each trial over its own deviation, one for all channels: it takes nothing from the others."""
    trials = np.stack([segment[:, -n_samples:] for segment in segments])
    return _divide(trials, trials.std(axis=(1, 2), keepdims=True))


def align(segments: Sequence[FloatArray], n_samples: int, memory: float = 40) -> FloatArray:
    """Euclidean alignment (He and Wu 2020), online: whiten by the mean covariance so far.

    The mean forgets over about `memory` trials, so that it follows a drifting signal.
    """
    trials = np.stack([segment[:, -n_samples:] for segment in segments])
    covariances = trials @ trials.mT / n_samples
    decay = [1, 1 / memory - 1]
    weights = lfilter([1], decay, np.ones(len(trials)))
    variances, axes = np.linalg.eigh(
        lfilter([1], decay, covariances, axis=0) / weights[:, None, None]
    )
    within_rank = variances > 1e-8 * variances[:, -1:]
    gains = _divide(within_rank * 1.0, np.sqrt(np.abs(variances)))
    return (axes * gains[:, None]) @ axes.mT @ trials


def _divide(values: FloatArray, by: FloatArray) -> FloatArray:
    return values / np.where(by > 0, by, 1)


NORMALISERS: dict[str, Callable[[Sequence[FloatArray], int], FloatArray]] = {
    "moving": standardise,
    "aligned": align,
    "scaled": scale,
}
