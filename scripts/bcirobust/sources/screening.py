"""From a subject's runs to clean stretches of EEG: the split, the channels, and their checks."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np

from bcirobust.arrays import BoolArray, FloatArray
from bcirobust.channels import is_eeg, standard_name
from bcirobust.config.dataset import MAX_CHANNELS, MAX_SAMPLES, Subject, same_label
from bcirobust.errors import InputError, suggestion
from bcirobust.registry import Entry
from bcirobust.sources.run import Run

# A channel's deviation, as a multiple of the median channel's, outside which it holds no EEG.
FLAT, HUGE = 1e-4, 100.0
DEFAULT_TEST_SHARE = 1 / 3


@dataclass(frozen=True)
class Cut:
    """The samples of a run that one trial may use."""

    run: Run
    start: int
    end: int


@dataclass(frozen=True)
class Screened:
    signals: list[FloatArray]
    """(channels, samples) for each cut, the channels sorted by name."""
    channels: tuple[str, ...]
    notes: tuple[str, ...]


def read_runs(subject: Subject) -> list[Run]:
    """The subject's runs, with standard channel names and one rate."""
    runs = []
    for run in Entry(subject.reader).load()(subject):
        names = tuple(standard_name(name) for name in run.channels)
        if len(set(names)) < len(names):  # two spellings of one electrode: neither is matched
            names = run.channels
        bad = frozenset(map(standard_name, run.bad_channels)) | run.bad_channels
        runs.append(replace(run, channels=names, bad_channels=bad))
        if len(names) > MAX_CHANNELS or run.signals.shape[1] > MAX_SAMPLES:
            raise InputError(
                f"{run.file}: {len(names)} channels × {run.signals.shape[1]} samples is beyond "
                f"the limit of {MAX_CHANNELS} × {MAX_SAMPLES} for one run"
            )
        if run.rate != runs[0].rate:
            raise InputError(
                f"{run.file}: sampled at {run.rate:g} Hz, but {runs[0].file} at {runs[0].rate:g} Hz"
            )
    return runs


def check_events(runs: Sequence[Run], named: Iterable[str]) -> None:
    """An event that the config names and no file has is a misspelling, not an empty class."""
    found = sorted({str(event) for run in runs for event in run.events})
    for name in named:
        if name not in found:
            raise InputError(f"{runs[0].file}: has no event '{name}'; {suggestion(name, found)}")


def skipped_events(runs: Sequence[Run], used: Iterable[str]) -> list[str]:
    counts = Counter(str(event) for run in runs for event in run.events)
    unused = [f"{name} ({counts[name]})" for name in sorted(counts.keys() - set(used))]
    return [f"Events that are not trials: {', '.join(unused[:12])}."] if unused else []


def has_split(options: Mapping[str, Any]) -> bool:
    return any(key in options for key in ("test_sessions", "test_runs", "test_share"))


def test_mask(runs: Sequence[Run], options: Mapping[str, Any]) -> BoolArray:
    """Which trials are for testing, given each one's run.

    With no split in the config: the last session, else the last run, else the last third.
    """
    sessions, names = [run.session for run in runs], [run.run for run in runs]
    if "test_sessions" in options:
        is_test = _among(sessions, options["test_sessions"], "test_sessions", runs[0].file)
    elif "test_runs" in options:
        is_test = _among(names, options["test_runs"], "test_runs", runs[0].file)
    elif "test_share" in options or len(set(sessions)) == len(set(names)) == 1:
        n_test = round(options.get("test_share", DEFAULT_TEST_SHARE) * len(runs))
        is_test = np.arange(len(runs)) >= len(runs) - n_test
    else:
        labels = sessions if len(set(sessions)) > 1 else names
        if not all(re.search(r"\d", label) for label in labels):
            key = "test_sessions" if labels is sessions else "test_runs"
            raise InputError(
                f"{runs[0].file}: {', '.join(dict.fromkeys(labels))} have no order by name; "
                f"say under `{key}` which to test on"
            )
        is_test = np.array(labels) == labels[-1]
    if is_test.all() or not is_test.any():
        part = "training" if is_test.any() else "test"
        raise InputError(f"{runs[0].file}: the split leaves this subject no {part} trial")
    return is_test


def _among(labels: list[str], wanted: Sequence[str], key: str, file: str) -> BoolArray:
    chosen = np.array([any(same_label(label, name) for name in wanted) for label in labels])
    if not chosen.any():
        present = ", ".join(dict.fromkeys(labels)) or "none"
        raise InputError(f"{file}: `{key}` names {', '.join(wanted)}; this subject has {present}")
    return chosen


def screen(cuts: Sequence[Cut], is_test: BoolArray, options: Mapping[str, Any]) -> Screened:
    """Cut out the trials' EEG channels.

    A channel that is unusable in the training trials is dropped. One that fails in test trials
    only is refused, because dropping it would let them change what is fitted.
    """
    training = [cut for cut, test in zip(cuts, is_test, strict=True) if not test]
    names = _wanted_channels(training[0].run, options)
    signals = [_extract(cut, names) for cut in cuts]
    faults = _faults(signals, cuts, ~is_test, names)
    marked = {name for cut in training for name in cut.run.bad_channels}
    faults |= {name: "is marked bad in the file" for name in names if name in marked}
    keep = [index for index, name in enumerate(names) if name not in faults]
    notes = tuple(f"Channel {name} was dropped: it {fault}." for name, fault in faults.items())
    if len(keep) < max(1, len(names) / 2):
        raise InputError(f"{cuts[0].run.file}: most channels are unusable. {' '.join(notes[:3])}")
    if faults:
        names, signals = [names[i] for i in keep], [signal[keep] for signal in signals]
    for name, fault in _faults(signals, cuts, is_test, names).items():
        raise InputError(
            f"{cuts[int(is_test.argmax())].run.file}: in the test trials, channel {name} {fault}; "
            "list it under `exclude_channels`"
        )
    for name in options.get("exclude_channels", ()):
        if not {name, standard_name(name)} & set(cuts[0].run.channels):
            notes += (f"`exclude_channels` names {name}, which this subject does not have.",)
    if not has_split(options):
        tested = dict.fromkeys(
            PurePath(cuts[i].run.file).name for i in np.flatnonzero(is_test).tolist()
        )
        notes += (
            f"By the default split, the test trials are the last {is_test.sum()}, in "
            f"{', '.join(tested)}.",
        )
    return Screened(signals, tuple(names), notes)


def _wanted_channels(run: Run, options: Mapping[str, Any]) -> list[str]:
    chosen, excluded = (
        {name if name in run.channels else standard_name(name) for name in options.get(key, ())}
        for key in ("channels", "exclude_channels")
    )
    for name in chosen - set(run.channels):
        hint = suggestion(name, run.channels)
        raise InputError(f"{run.file}: `channels` names '{name}', which it lacks; {hint}")
    return sorted((chosen or set(filter(is_eeg, run.channels))) - excluded)


def _extract(cut: Cut, names: Sequence[str]) -> FloatArray:
    if missing := [name for name in names if name not in cut.run.channels]:
        raise InputError(
            f"{cut.run.file}: lacks {', '.join(missing)}, which the subject's other files have; "
            "list that under `exclude_channels`"
        )
    return cut.run.signals[[cut.run.channels.index(name) for name in names], cut.start : cut.end]


def _faults(
    signals: Sequence[FloatArray], cuts: Sequence[Cut], part: BoolArray, names: Sequence[str]
) -> dict[str, str]:
    trials = np.flatnonzero(part).tolist()
    with np.errstate(invalid="ignore"):
        variances = np.array([signals[trial].var(axis=1, dtype=float) for trial in trials])
    finite = np.isfinite(variances)
    faults = {
        name: f"has NaN samples in {cuts[trials[valid.argmin()]].run.file}"
        for name, valid in zip(names, finite.T, strict=True)
        if not valid.all()
    }
    deviations = np.sqrt(np.where(finite, variances, 0).mean(axis=0))
    typical = np.sort(deviations)[len(names) // 2 if len(names) > 2 else -1]
    for name, deviation in zip(names, deviations, strict=True):
        if deviation <= FLAT * typical:
            faults.setdefault(name, "is flat")
        elif deviation > HUGE * typical:
            faults.setdefault(name, f"varies over {HUGE:g} times as much as the others")
    return faults
