"""From a run's flashes to the characters that they spell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import PurePath
from typing import Self

import numpy as np

from bcirobust.arrays import IntArray
from bcirobust.errors import InputError, listed
from bcirobust.recordings.cuts import Cut
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.labels import same_label
from bcirobust.recordings.run import Run
from bcirobust.speller.p300 import rounds
from bcirobust.speller.p300.keyboard import Keyboard

FEWEST_FLASHES = 3
"""Fewer on their own are stray markers, and not a character that was broken off."""

BROKEN = "with a flash missing or too many"
UNFLAGGED = "whose target flags show no key"


@dataclass(frozen=True, eq=False)
class Character(Cut):
    """From its first flash to the end of its last flash's epoch."""

    onsets: IntArray = field(kw_only=True)
    groups: IntArray = field(kw_only=True)

    def ending_by(self, sample: int) -> Self:
        """Without the rounds that reach beyond it."""
        n_groups, epoch = len(set(self.groups)), self.end - self.onsets[-1]
        n_flashes = np.sum(self.onsets + epoch <= sample) // n_groups * n_groups
        if not n_flashes:
            return super().ending_by(sample)
        onsets, groups = self.onsets[:n_flashes], self.groups[:n_flashes]
        return replace(self, onsets=onsets, groups=groups, end=onsets[-1] + epoch)


def characters_of(
    run: Run, group_of: Mapping[str, int], keyboard: Keyboard, entry: DatasetEntry, epoch: int
) -> list[Character]:
    """`group_of` has each flash event's group, and `epoch` is in samples."""
    if not len(run.cues):
        return []
    onsets = run.cues.onsets
    groups = np.array([group_of[name] for name in run.cues.names])
    _check_for_other_flashes(run, keyboard)
    found = []
    for members in rounds.by_character(onsets, groups, keyboard.n_groups, entry.repeats):
        start, end = onsets[members[0]], onsets[members[-1]] + epoch
        character = Character(
            run, "", members[0], start, end, onsets=onsets[members], groups=groups[members]
        )
        if len(members) < min(FEWEST_FLASHES, keyboard.n_groups):
            character = replace(character, flaw="as stray flashes", is_stray=True)
        elif not _is_whole(character, keyboard.n_groups):
            character = character.left_out(BROKEN)
        found.append(character.left_out(run.flaw(start, start, end)))
    return found


def labelled(
    run: Run, found: Sequence[Character], keyboard: Keyboard, entry: DatasetEntry
) -> list[Character]:
    """The run's characters with the keys that the user attended to."""
    if not found:
        return []
    keys = _typed_keys(run, found, keyboard, entry)
    if keys:
        found = [
            character if character in keys else character.left_out("beyond the `text`")
            for character in found
        ]
    return [_with_key(character, keys.get(character), keyboard) for character in found]


def check_mostly_sound(characters: Sequence[Character], keyboard: Keyboard) -> None:
    """A flaw that most characters have is one of the config's."""
    real = [character for character in characters if not character.is_stray]
    causes = {
        BROKEN: f"its flashes are not rounds in which each of the {keyboard.n_groups} codes comes "
        "once; check `matrix`, or give `flash_groups` if they are not rows and columns",
        UNFLAGGED: "its target flags are not those of one key; check `matrix` and `code_order`, "
        "give `flash_groups` if the flashes are not rows and columns, or `repeats` if no pause "
        "parts the characters",
    }
    for flaw, cause in causes.items():
        flawed = [character for character in real if character.flaw == flaw]
        if len(flawed) > len(real) / 2:
            raise InputError(f"{_where(flawed[0])}: {cause}")
    is_single = all(len(character.groups) <= keyboard.n_groups for character in real)
    n_repeated = sum(first.label == second.label != "" for first, second in pairwise(real))
    if is_single and n_repeated > max(2, 0.4 * len(real)):
        raise InputError(
            f"{real[0].run.file}: a pause follows each round, and the same key is wanted in "
            "several; say under `repeats` how many rounds make a character"
        )


def _where(character: Character) -> str:
    return f"{character.run.file}, the character at {character.start / character.run.rate:.1f} s"


def _is_whole(character: Character, n_groups: int) -> bool:
    is_in_rounds = rounds.whole_rounds(character.groups, n_groups) * n_groups == len(
        character.groups
    )
    return is_in_rounds and bool(np.diff(character.onsets).all())


def _check_for_other_flashes(run: Run, keyboard: Keyboard) -> None:
    """Refuse events that come as often as a flash code, in their rhythm, at changing places."""
    onsets, n_rounds = run.cues.onsets, len(run.cues) / keyboard.n_groups
    if n_rounds < 3:
        return
    interval, suspects = np.median(np.diff(onsets)), []
    for name, count in run.others.counts.items():
        if abs(count - n_rounds) <= 0.1 * n_rounds:
            own = run.others.onsets[run.others.names == name]
            following = np.searchsorted(onsets, own).clip(1, len(onsets) - 1)
            nearest = np.minimum(abs(own - onsets[following - 1]), abs(onsets[following] - own))
            is_regular = np.mean(np.diff(following) == keyboard.n_groups) >= 0.6
            if np.median(nearest) > 0.4 * interval and not is_regular:
                suspects.append(name)
    if suspects:
        raise InputError(
            f"{run.file}: {listed(suspects)} flash like the {keyboard.n_groups} codes that the "
            "config knows. Check `matrix`, or say under `flash_groups` which keys each code lights"
        )


def _typed_keys(
    run: Run, found: Sequence[Character], keyboard: Keyboard, entry: DatasetEntry
) -> dict[Character, str]:
    """Each character's key in the text. A last one that was broken off may be in it or not."""
    if (text := _text(run, entry)) is None:
        return {}
    if unknown := [key for key in text if key not in keyboard.characters]:
        raise InputError(f"{run.file}: '{unknown[0]}' of its `text` is not in the `matrix`")
    begun = [character for character in found if not character.is_stray]
    rounded = [character for character in begun if len(character.groups) >= keyboard.n_groups]
    readings = [rounded]
    # A count that merely happens to match would shift the labels, so only the last may be in doubt.
    sizes = [len(character.groups) for character in begun]
    if (
        len(sizes) > 1
        and min(sizes[:-1]) > max(sizes) - keyboard.n_groups >= 0
        and sizes[-1] < max(sizes)
    ):
        readings += [begun, begun[:-1]]
    for characters in readings:
        if len(characters) == len(text):
            return dict(zip(characters, text, strict=True))
    check_mostly_sound(found, keyboard)
    raise InputError(
        f"{run.file}: the text '{''.join(text)}' has {len(text)} characters, but the flashes make "
        f"{len(rounded)}. "
        + ("Check it" if entry.repeats else "If no pause parts them, give `repeats`")
    )


def _text(run: Run, entry: DatasetEntry) -> Sequence[str] | None:
    """The config's text for this file, found by its name, run or session; else the file's own."""
    if entry.text is not None and not isinstance(entry.text, Mapping):
        return entry.text
    for label in (PurePath(run.file).name, run.run, run.session):
        for key, text in (entry.text or {}).items():
            if same_label(key, label):
                return text
    return run.text


def _with_key(character: Character, typed: str | None, keyboard: Keyboard) -> Character:
    """With its key, from the text and the target flags, which have to agree."""
    if (flags := character.run.is_target) is None:
        if typed is None and not character.flaw:
            raise InputError(
                f"{_where(character)}: the file has no target flags, so give its `text`"
            )
        return replace(character, label=typed or "")
    is_target = flags[character.cue : character.cue + len(character.groups)]
    matching = keyboard.lit_by(character.groups[is_target])
    flagged = matching[0] if matching else None
    if typed and matching and typed not in matching:
        raise InputError(
            f"{_where(character)}: the target flags show '{flagged}' but the text has '{typed}'; "
            "check `code_order` and `matrix`"
        )
    return replace(character, label=typed or flagged or "").left_out("" if flagged else UNFLAGGED)
