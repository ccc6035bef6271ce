"""From runs to P300 trials. Each trial is filtered on its own, so none depends on another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from bcirobust.arrays import BoolArray, IntArray
from bcirobust.config.dataset import Subject, same_label
from bcirobust.errors import InputError
from bcirobust.filters import slow_band_pass
from bcirobust.sources.run import Run
from bcirobust.sources.screening import (
    Cut,
    check_events,
    read_runs,
    screen,
    skipped_events,
    test_mask,
)
from bcirobust.speller.trials import P300Trials

PAUSE = 3
"""A gap of more flash intervals than this separates two characters."""


@dataclass(frozen=True)
class Matrix:
    characters: tuple[str, ...]
    n_rows: int
    n_columns: int
    code_order: str

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Matrix":
        rows = options["matrix"]
        characters = tuple(character for row in rows for character in row)
        return cls(characters, len(rows), len(rows[0]), options["code_order"])

    @property
    def n_codes(self) -> int:
        return self.n_rows + self.n_columns

    def rows_first(self, codes: IntArray) -> IntArray:
        """The file's codes, which count from 1, as ours."""
        shift = self.n_rows if self.code_order == "columns_first" else 0
        return (codes - 1 + shift) % self.n_codes

    def crossing(self, codes: IntArray) -> int | None:
        """The character where one row and one column meet; None for any other set of codes."""
        lines = np.unique(codes)
        if len(lines) != 2 or not lines[0] < self.n_rows <= lines[1]:
            return None
        return int(lines[0] * self.n_columns + lines[1] - self.n_rows)


@dataclass(frozen=True)
class _Trial:
    run: Run
    onsets: IntArray
    codes: IntArray
    label: int


def prepare(
    subject: Subject, *, band: Sequence[float], epoch: float, repeats: Sequence[int]
) -> tuple[P300Trials, P300Trials, list[str]]:
    """Training trials, test trials, and notes on what was left out."""
    runs, matrix = read_runs(subject), Matrix.of(subject.options)
    check_events(runs, subject.options.get("events", ()))
    codes = subject.options.get("events") or {str(c): c for c in range(1, matrix.n_codes + 1)}
    rate, epoch_samples = runs[0].rate, round(epoch * runs[0].rate)
    trials = list(_trials(runs, codes, matrix, subject.options, epoch_samples))
    is_test = test_mask([trial.run for trial in trials], subject.options)
    cuts = [Cut(trial.run, trial.onsets[0], trial.onsets[-1] + epoch_samples) for trial in trials]
    screened = screen(cuts, is_test, subject.options)
    filtered = [
        slow_band_pass(signal, band, rate).astype(np.float32) for signal in screened.signals
    ]
    training = [filtered[index] for index in np.flatnonzero(~is_test)]
    n_samples = sum(signal.shape[1] for signal in training)
    mean = np.sum([signal.sum(axis=1, dtype=float) for signal in training], axis=0) / n_samples
    power = sum(np.square(signal - mean[:, None]).sum(axis=1) for signal in training) / n_samples
    notes = [
        *screened.notes,
        *skipped_events(runs, [*codes, *subject.options.get("target_events", ())]),
    ]

    def part(name: str, members: IntArray) -> P300Trials:
        chosen = [trials[index] for index in members]
        counts = [len(trial.codes) // matrix.n_codes for trial in chosen]
        rounds, n_flashes = min(counts), min(counts) * matrix.n_codes
        if rounds < max(*counts, *repeats):
            notes.append(f"The {name} trials are used up to {rounds} repeats, which all have.")
        onsets = np.array([trial.onsets[:n_flashes] - trial.onsets[0] for trial in chosen])
        signals = np.zeros((len(chosen), len(mean), onsets.max() + epoch_samples), np.float32)
        for signal, index, end in zip(signals, members, onsets[:, -1] + epoch_samples, strict=True):
            signal[:, :end] = (filtered[index][:, :end] - mean[:, None]) / np.sqrt(power)[:, None]
        return P300Trials(
            signals=signals,
            labels=np.array([trial.label for trial in chosen]),
            characters=matrix.characters,
            n_columns=matrix.n_columns,
            channels=screened.channels,
            rate=rate,
            band=tuple(band),
            scale=np.sqrt(power),
            unit=runs[0].unit,
            onsets=onsets,
            codes=np.array([trial.codes[:n_flashes] for trial in chosen]),
            epoch_samples=epoch_samples,
            repeats=tuple(sorted({min(count, rounds) for count in repeats})),
        )

    return part("training", np.flatnonzero(~is_test)), part("test", np.flatnonzero(is_test)), notes


def _trials(
    runs: Sequence[Run],
    code_of: Mapping[str, int],
    matrix: Matrix,
    options: Mapping[str, Any],
    epoch_samples: int,
) -> Iterator[_Trial]:
    for run in runs:
        flashes = np.array(run.find(code_of))
        if len(flashes) < matrix.n_codes:
            raise InputError(
                f"{run.file}: has no round of flashes. Map its events to flash codes under "
                f"`events`; it has {', '.join(np.unique(run.events)[:20]) or 'none'}"
            )
        onsets = run.onsets[flashes]
        codes = matrix.rows_first(np.array([int(code_of[event]) for event in run.events[flashes]]))
        flags = _flags(run, flashes, options)
        characters = _split(onsets, matrix.n_codes * options.get("repeats", 0))
        text = _text(run, options)
        if text is not None and len(text) != len(characters):
            raise InputError(
                f"{run.file}: the text '{''.join(text)}' has {len(text)} characters, but the "
                f"flashes make {len(characters)}. If no pause parts them, give the "
                "dataset's `repeats`"
            )
        for number, members in enumerate(characters):
            where = f"{run.file}, character {number + 1}"
            _check_rounds(codes[members], matrix, where)
            if onsets[members[-1]] + epoch_samples > run.signals.shape[1]:
                raise InputError(
                    f"{where}: the recording ends before the last flash's `epoch` does"
                )
            flagged = None if flags is None else codes[members][flags[members]]
            label = _label(flagged, None if text is None else text[number], matrix, where)
            yield _Trial(run, onsets[members], codes[members], label)


def _split(onsets: IntArray, flashes_per_character: int) -> list[IntArray]:
    indices, gaps = np.arange(len(onsets)), np.diff(onsets)
    if flashes_per_character:
        return np.split(indices, indices[flashes_per_character::flashes_per_character])
    return np.split(indices, np.flatnonzero(gaps > PAUSE * np.median(gaps)) + 1)


def _flags(run: Run, flashes: IntArray, options: Mapping[str, Any]) -> BoolArray | None:
    if "target_events" in options:
        marked = run.onsets[np.isin(run.events, options["target_events"])]
        flags = np.isin(run.onsets[flashes], marked)
    else:
        flags = np.zeros(len(flashes), bool) if run.is_target is None else run.is_target[flashes]
    return flags if flags.any() else None


def _text(run: Run, options: Mapping[str, Any]) -> Sequence[str] | None:
    """The config's text for this file, found by its name, run or session; else the file's own."""
    texts = options.get("text", {})
    if not isinstance(texts, Mapping):
        return texts
    for label in (PurePath(run.file).name, run.run, run.session):
        for key, text in texts.items():
            if same_label(key, label):
                return text
    return run.text


def _check_rounds(codes: IntArray, matrix: Matrix, where: str) -> None:
    whole = len(codes) % matrix.n_codes == 0
    if not whole or (np.sort(codes.reshape(-1, matrix.n_codes)) != np.arange(matrix.n_codes)).any():
        raise InputError(
            f"{where}: its {len(codes)} flashes are not rounds in which each of the "
            f"{matrix.n_rows} rows and {matrix.n_columns} columns flashes once; check `matrix`"
        )


def _label(flagged: IntArray | None, character: str | None, matrix: Matrix, where: str) -> int:
    if character is not None and character not in matrix.characters:
        raise InputError(f"{where}: '{character}' is not in the `matrix`")
    if flagged is None:
        if character is None:
            raise InputError(f"{where}: the file has no target flags, so give its `text`")
        return matrix.characters.index(character)
    label = matrix.crossing(flagged)
    if label is None:
        raise InputError(
            f"{where}: the target flags are not one row and one column; check `code_order`"
        )
    if character not in (None, matrix.characters[label]):
        raise InputError(
            f"{where}: the target flags show '{matrix.characters[label]}' but the text has "
            f"'{character}'; check `code_order` and `matrix`"
        )
    return label
