"""What a recording holds, as comments above a config entry that is guessed from it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mne
import yaml

from bcirobust.errors import InputError, listed
from bcirobust.inspection.guess import Guess, guess
from bcirobust.inspection.offers import Offer, offers
from bcirobust.recordings import discovery, picks
from bcirobust.recordings.breaks import breaks
from bcirobust.recordings.entry import FILL_IN, DatasetEntry
from bcirobust.recordings.files import read_file
from bcirobust.recordings.formats.text import is_text
from bcirobust.recordings.formats.text_clock import MissingRate
from bcirobust.recordings.recording import TARGET_FLAGS, Recording
from bcirobust.recordings.subject import SourceFile

ASSUMED_RATE = 250


def describe(path: str, encoding: str | None = None) -> str:
    """Of a file, or of the first file of a BIDS folder."""
    reading: dict[str, Any] = {"source": "recordings", "path": path}
    reading |= {"encoding": encoding} if encoding else {}
    recording, has_rate = _read(_first_file(path), DatasetEntry(**reading))
    if is_text(path):
        reading["rate"] = _plain(recording.content.info["sfreq"]) if has_rate else FILL_IN
    used, _ = picks.pick(path, recording.content.info, DatasetEntry(source="recordings"))
    found = offers(recording)
    guessed = guess(recording, found, used)
    lines = [*_signal(recording, used, has_rate), *_events(recording, found), "", *_advice(guessed)]
    study = {"studies": {"mine": {"datasets": {"own": reading | guessed.entry}}}}
    config = yaml.safe_dump(study, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return "\n".join(
        [*(f"# {' '.join(line.splitlines())}".rstrip() for line in lines), config.rstrip()]
    )


def _first_file(path: str) -> SourceFile:
    if not Path(path).exists():
        raise InputError(f"{path}: no such file")
    if Path(path).is_dir() and not path.rstrip("/").endswith(".mff"):
        return next(iter(discovery.in_bids(Path(path), None).values()))[0]
    return discovery.source_file(path, {})


def _read(file: SourceFile, entry: DatasetEntry) -> tuple[Recording, bool]:
    """The recording, and whether the file told its rate."""
    try:
        return read_file(file, entry), True
    except MissingRate:
        return read_file(file, entry.model_copy(update={"rate": ASSUMED_RATE})), False


def _plain(number: float) -> float | int:
    return int(number) if number == int(number) else float(number)


def _signal(recording: Recording, used: list[str], has_rate: bool) -> Iterator[str]:
    content, spelled = recording.content, picks.spellings(recording.content.ch_names)
    if isinstance(content, mne.BaseEpochs):
        length = f"{len(content)} epochs from {content.tmin:g} to {content.tmax:.3g} s"
    else:
        length = f"{content.n_times} samples" + f", {content.duration:.1f} s" * has_rate
    yield (
        f"Rate: {content.info['sfreq']:g} Hz, {length}"
        if has_rate
        else f"Rate: not stated, {length}"
    )
    yield f"EEG channels ({len(used)}): {listed(map(spelled.get, used), len(used))}"
    if others := [name for name in content.ch_names if name not in (*used, TARGET_FLAGS)]:
        yield f"Channels left out: {listed(others, len(others))}."
        yield "To use one of those, list it with the rest under `channels`."
    if content.info["bads"]:
        yield f"Channels marked bad: {listed(content.info['bads'])}"
    yield from (f"Note: {note}" for note in recording.notes)


def _events(recording: Recording, found: list[Offer]) -> Iterator[str]:
    for offer in found:
        events = offer.events
        if events.fault:
            yield f"Not usable: {events.source} {events.fault}."
        else:
            yield f"Events in {events.source} ({len(events)}): {events.summary(60)}"
        yield from (f"Note: {note}" for note in events.notes)
    if not found:
        yield "Events: none. If they are in a file of their own, name it under `events_file`."
    if not isinstance(recording.content, mne.BaseEpochs):
        bad_spans, boundaries = breaks(recording)
        if len(bad_spans) or boundaries.any():
            yield (
                f"Trials are left out where they touch its {len(bad_spans)} bad spans or "
                f"{(boundaries > 0).sum()} boundaries."
            )


def _advice(guessed: Guess) -> Iterator[str]:
    yield "The entry below is a guess: check it. For several files, put {subject}, {session} or"
    yield f"{{run}} into the path. A value that reads {FILL_IN} stops the run until you replace it."
    yield from guessed.hints
