"""From recordings to P300 trials."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.reading import Reading
from bcirobust.recordings.receipt import Receipt
from bcirobust.recordings.recording import Recording
from bcirobust.recordings.run import Run, read_runs
from bcirobust.recordings.selection import Needs, Selection, select, select_for
from bcirobust.recordings.trials import padded, shared_fields
from bcirobust.settings import P300Settings
from bcirobust.speller.p300.characters import Character, characters_of, check_mostly_sound, labelled
from bcirobust.speller.p300.keyboard import Keyboard
from bcirobust.speller.recorded import RecordedP300


def prepare(
    recordings: Iterable[Recording], entry: DatasetEntry, settings: P300Settings, subject: str
) -> tuple[RecordedP300, RecordedP300, Receipt]:
    """Training trials, test trials, and an account of every character."""
    keyboard = Keyboard.of(entry)
    runs, found = _characters(recordings, entry, keyboard, settings)
    characters = [c for run in runs for c in labelled(run, found[run], keyboard, entry)]
    check_mostly_sound(characters, keyboard)
    selection, receipt = select(runs, characters, entry)
    remarks = [*keyboard.notes(), *_notes_on_repeats(selection.part(test=True), keyboard, settings)]
    selection = replace(selection, notes=(*selection.notes, *remarks))
    train, test = (
        _trials(selection.part(test), keyboard, entry, settings, subject) for test in (False, True)
    )
    return train, test, replace(receipt, notes=selection.notes)


def read_for(
    needs: Needs,
    recordings: Iterable[Recording],
    entry: DatasetEntry,
    settings: P300Settings,
) -> RecordedP300:
    """All sound characters, for a fitted decoder. Only a `text` labels them."""
    keyboard = Keyboard.of(entry)
    runs, found = _characters(recordings, entry, keyboard, settings)
    characters = [
        character
        for run in runs
        for character in (labelled(run, found[run], keyboard, entry) if entry.text else found[run])
    ]
    check_mostly_sound(characters, keyboard)
    return _trials(select_for(needs, runs, characters, entry), keyboard, entry, settings, "")


def _characters(
    recordings: Iterable[Recording], entry: DatasetEntry, keyboard: Keyboard, settings: P300Settings
) -> tuple[list[Run], dict[Run, list[Character]]]:
    code_of = entry.events or {code: code for code in keyboard.codes}
    group_of = {event: keyboard.codes.index(code) for event, code in code_of.items()}
    runs = read_runs(recordings, entry, group_of.__contains__)
    epoch_samples = round(settings.epoch * runs[0].rate)
    return runs, {run: characters_of(run, group_of, keyboard, entry, epoch_samples) for run in runs}


def _trials(
    selection: Selection[Character],
    keyboard: Keyboard,
    entry: DatasetEntry,
    settings: P300Settings,
    subject: str,
) -> RecordedP300:
    characters, reading = selection.cuts, Reading.of(entry, settings.plain("epoch", "repeats"))
    return RecordedP300(
        **shared_fields(selection, keyboard.characters, subject, reading),
        signals=padded([c.signal(selection.channels) for c in characters], np.float32),
        lengths=np.array([c.end - c.start for c in characters]),
        n_columns=keyboard.n_columns,
        window_samples=round(settings.epoch * characters[0].run.rate),
        onsets=padded([c.onsets - c.start for c in characters]),
        codes=padded([c.groups for c in characters]),
        rounds=np.array([len(c.groups) // keyboard.n_groups for c in characters]),
        lit=keyboard.lit,
        code_names=keyboard.group_names,
        repeats=tuple(settings.repeats),
    )


def _notes_on_repeats(
    test: Selection[Character], keyboard: Keyboard, settings: P300Settings
) -> Iterator[str]:
    rounds = np.array([len(c.groups) // keyboard.n_groups for c in test.cuts])
    for count in np.unique(np.minimum(settings.repeats, rounds.max())):
        if (reaching := np.sum(rounds >= count)) < len(rounds):
            yield (
                f"The scores at {count} repeats come from the {reaching} of {len(rounds)} test "
                "characters that have so many."
            )
    if max(settings.repeats) > rounds.max():
        yield f"No test character has more than {rounds.max()} repeats."
