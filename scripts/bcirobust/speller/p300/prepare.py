"""From recordings to P300 trials. Each is filtered on its own, so none depends on another."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.filters import causal_band_pass, notch, slow_band_pass
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.receipt import Receipt
from bcirobust.recordings.recording import Recording
from bcirobust.recordings.run import read_runs
from bcirobust.recordings.selection import select
from bcirobust.speller.p300.characters import Character, characters_of, check_mostly_sound
from bcirobust.speller.p300.keyboard import Keyboard
from bcirobust.speller.passband import NOTCH_HZ, Mains, Passband
from bcirobust.speller.trials import P300Trials
from bcirobust.typical import is_usual

FILTERS = {
    "zero_phase": slow_band_pass,
    "causal": causal_band_pass,
    "none": lambda signal, *_: signal,
}


def prepare(
    recordings: Iterable[Recording],
    entry: DatasetEntry,
    *,
    band: Sequence[float],
    epoch: float,
    repeats: Sequence[int],
    mains: Mains = "auto",
    trim_band: bool = True,
    filter: str = "zero_phase",
) -> tuple[P300Trials, P300Trials, Receipt]:
    """Training trials, test trials, and an account of every character."""
    keyboard = Keyboard.of(entry)
    code_of = entry.events or {code: code for code in keyboard.codes}
    group_of = {event: keyboard.codes.index(code) for event, code in code_of.items()}
    runs = read_runs(recordings, entry, group_of.__contains__)
    rate, epoch_samples = runs[0].rate, round(epoch * runs[0].rate)
    found = [
        c for run in runs for c in characters_of(run, group_of, keyboard, entry, epoch_samples)
    ]
    check_mostly_sound(found, keyboard)
    selection = select(runs, found, entry)
    passband = Passband.of(
        [cut.signal(selection.channels) for cut in selection.part(test=False)],
        rate,
        band,
        mains,
        trim_band,
    )

    def filtering(cut: Character) -> FloatArray:
        humless = notch(cut.signal(selection.channels), passband.notches, 2 * NOTCH_HZ, rate)
        return FILTERS[filter](humless, passband.band, rate).astype(np.float32)

    filtered = {cut: filtering(cut) for cut in selection.cuts}
    mean, deviation = _moments([filtered[cut] for cut in selection.part(test=False)])

    def trials(characters: Sequence[Character]) -> P300Trials:
        rounds = np.array([len(c.groups) // keyboard.n_groups for c in characters])
        n_flashes = rounds.max() * keyboard.n_groups
        onsets = np.array([_repeated_onsets(character, n_flashes) for character in characters])
        signals = np.zeros((len(characters), len(mean), onsets.max() + epoch_samples), np.float32)
        for signal, character, end in zip(
            signals, characters, onsets[:, -1] + epoch_samples, strict=True
        ):
            standardised = (filtered[character] - mean[:, None]) / deviation[:, None]
            signal[:, :end] = standardised.take(np.arange(end), axis=1, mode="wrap")
        return P300Trials(
            signals=signals,
            labels=np.array([keyboard.characters.index(c.label) for c in characters]),
            characters=keyboard.characters,
            n_columns=keyboard.n_columns,
            channels=selection.channels,
            rate=rate,
            band=passband.band,
            notches=passband.notches,
            scale=deviation,
            unit=runs[0].unit,
            onsets=onsets,
            codes=np.array([np.resize(character.groups, n_flashes) for character in characters]),
            rounds=rounds,
            lit=keyboard.lit,
            code_names=keyboard.group_names,
            epoch_samples=epoch_samples,
            repeats=tuple(sorted({min(count, int(rounds.max())) for count in repeats})),
        )

    train, test = trials(selection.part(test=False)), trials(selection.part(test=True))
    receipt = selection.receipt.noting([*keyboard.notes(), *_notes_on_repeats(test, repeats)])
    return train, test, replace(receipt, passband=vars(passband) | {"filter": filter})


def _moments(signals: Sequence[FloatArray]) -> tuple[FloatArray, FloatArray]:
    """Each channel's mean and deviation, over the trials in which it has no large artefact."""
    means = np.array([signal.mean(axis=1, dtype=float) for signal in signals])
    variances = np.array([signal.var(axis=1, dtype=float) for signal in signals])
    weights = is_usual(variances) * np.array([[signal.shape[1]] for signal in signals])
    mean = np.average(means, axis=0, weights=weights)
    return mean, np.sqrt(np.average(variances + (means - mean) ** 2, axis=0, weights=weights))


def _repeated_onsets(character: Character, n_flashes: int) -> IntArray:
    """From the first flash, with the character played again until it has so many."""
    passes, flashes = np.divmod(np.arange(n_flashes), len(character.onsets))
    return character.onsets[flashes] - character.start + passes * (character.end - character.start)


def _notes_on_repeats(test: P300Trials, asked: Sequence[int]) -> list[str]:
    notes = [
        f"The scores at {count} repeats come from the {reaching} of {len(test)} test "
        "characters that have so many."
        for count in test.repeats
        if (reaching := np.sum(test.rounds >= count)) < len(test)
    ]
    if max(asked) > test.rounds.max():
        notes.append(f"No test character has more than {test.rounds.max()} repeats.")
    return notes
