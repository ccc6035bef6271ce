"""`prepare`: from recordings to training and test trials."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import mne

from bcirobust.api.keywords import section
from bcirobust.errors import InputError, listed
from bcirobust.fields import Paradigm
from bcirobust.imagery import prepare as imagery
from bcirobust.recordings import discovery
from bcirobust.recordings.dataset import PARADIGMS, Dataset
from bcirobust.recordings.given import Given, as_runs
from bcirobust.recordings.labels import ONLY_SUBJECT
from bcirobust.recordings.recording import Recording
from bcirobust.recordings.trials import UNNAMED, WRONG_UNIT, Recorded
from bcirobust.registry import SPELLERS
from bcirobust.settings import SPELLER_SETTINGS, ImagerySettings
from bcirobust.validation import as_keywords

_SETTINGS = {
    *ImagerySettings.model_fields,
    *(k for s in SPELLER_SETTINGS.values() for k in s.model_fields),
}


def prepare(
    recordings: Given | None = None,
    *,
    paradigm: Paradigm | None = None,
    subject: str | int | None = None,
    **keywords: Any,
) -> tuple[Recorded, Recorded]:
    """One person's training and test trials, unfiltered. Their `notes` say what was left out.

    `recordings` is a path, MNE's `Raw` or `Epochs`, or a list of those as runs 1, 2, …. A path may
    hold `{subject}`, `{session}` and `{run}`, as in a config.

    `subject` picks a person from such a path, or names the one that is given. Without it, the name
    is made from the recording, so that different people stay apart.

    `keywords` are a dataset entry's keys and the paradigm's settings. The settings travel with the
    trials, to `fit` and `attack`. A list under `repeats` is the setting, and a number the entry's
    key.
    """
    keys, given_settings = _parted(keywords)
    is_path = isinstance(recordings, str | os.PathLike)
    where = {"path": str(recordings) if is_path else _stand_in_path(recordings)}
    with as_keywords():
        dataset = Dataset.of(
            "recordings", {"source": "recordings", "paradigm": paradigm} | where | keys, "prepare"
        )
    settings = section(dataset.paradigm, given_settings)
    with mne.use_log_level("warning"):
        found, name = _opened(recordings, dataset, "" if subject is None else str(subject))
        train, test = _split(found, dataset, settings)
    name = name or UNNAMED + min(train.digests() | test.digests())[:6]
    for note in (note for note in train.notes if WRONG_UNIT in note):
        warnings.warn(note, stacklevel=2)
    carried = settings.plain(*given_settings) if given_settings else {}
    reading = train.reading.model_copy(update={"settings": carried | train.reading.settings})
    return replace(train, subject=name, reading=reading), replace(
        test, subject=name, reading=reading
    )


def _parted(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The entry's keys, and the settings. Both have `repeats` and `seed`."""
    is_entrys = {
        "repeats": isinstance(keywords.get("repeats"), int),
        "seed": keywords.get("source") == "simulated",
    }
    settings = {k: v for k, v in keywords.items() if k in _SETTINGS and not is_entrys.get(k)}
    keys = {k: v for k, v in keywords.items() if k not in {*settings, *PARADIGMS}}
    nested = {k: v for name in PARADIGMS for k, v in keywords.get(name, {}).items()}
    return {
        k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in keys.items()
    }, settings | nested


def _stand_in_path(recordings: Given | None) -> str | None:
    return None if recordings is None else "recordings"


def _opened(
    recordings: Given | None, dataset: Dataset, subject: str
) -> tuple[Iterable[Recording], str]:
    """With the person's name, where there is one."""
    if recordings is not None and not isinstance(recordings, str | os.PathLike):
        if dataset.source != "recordings":
            raise InputError(f"source `{dataset.source}` is read from the path of its folder")
        return as_runs(recordings, dataset.entry), subject
    if dataset.is_downloaded:
        raise InputError(
            f"give the folder with the files of `{dataset.source}`; the workflow downloads them"
        )
    path = dataset.entry.path or ""
    if dataset.source == "recordings" and "{subject}" not in path and not Path(path).is_dir():
        return dataset.subjects[ONLY_SUBJECT].recordings(), subject
    names = (
        discovery.select([subject], dataset.subjects, "subject")
        if subject
        else list(dataset.subjects)
    )
    if len(names) > 1:
        raise InputError(f"there are the subjects {listed(names)}; pick one with `subject`")
    return dataset.subjects[names[0]].recordings(), names[0]


def _split(
    found: Iterable[Recording], dataset: Dataset, settings: Any
) -> tuple[Recorded, Recorded]:
    if dataset.paradigm in SPELLERS:
        return SPELLERS[dataset.paradigm].prepare.load()(found, dataset.entry, settings, "")[:2]
    window = dataset.own_window if settings.window == "auto" else settings.window
    trials, _ = imagery.prepare(found, dataset.entry, window, "")
    return trials.take(~trials.is_test), trials.take(trials.is_test)
