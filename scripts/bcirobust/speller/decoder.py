"""A speller's decoder: its front end and its victim."""

import inspect
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from bcirobust.access import GRADIENTS
from bcirobust.arrays import FloatArray, IntArray
from bcirobust.channels import rows_of
from bcirobust.decoders.decoder import Decoder, PathLike
from bcirobust.decoders.design import Design
from bcirobust.decoders.guard import Guard
from bcirobust.decoders.guarding import guarded
from bcirobust.errors import DecoderError, InputError, blaming
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.reading import Reading
from bcirobust.registry import LINEAR, OUTSIDE_VICTIM, SPELLERS, VICTIMS
from bcirobust.runtime import select_device
from bcirobust.settings import SpellerSettings
from bcirobust.speller.front_end import SpellerFrontEnd
from bcirobust.speller.p300.linearity import linear_form
from bcirobust.speller.recorded import RECORDED, RecordedSpeller
from bcirobust.speller.speller import Speller
from bcirobust.speller.victim import Victim
from bcirobust.storage import load_record

if TYPE_CHECKING:
    from bcirobust.recordings.recording import Recording

OUTSIDE = "outside"


@dataclass(frozen=True, repr=False)
class SpellerDecoder(Decoder[RecordedSpeller]):
    front_end: SpellerFrontEnd
    victim: Victim
    kind: str
    """A built-in victim's name, the import path of a user's `Victim`, or `outside`."""

    @classmethod
    def fit(cls, design: Design, train: RecordedSpeller, settings: SpellerSettings) -> Self:
        kind = _kind_of(design)
        if design.entry.linear and train.paradigm != "p300":
            raise DecoderError(design.name, "`linear` is for P300 decoders")
        channels = design.entry.channels or train.channels
        channels = [train.channels[row] for row in rows_of(channels, train.channels)]
        if design.entry.band:
            as_given = {"band": design.entry.band, "trim_band": False, "mains": "none"}
            settings = settings.model_copy(update=as_given)
        front_end = (
            SPELLERS[train.paradigm]
            .front_end.load()
            .fit(train, channels if kind == OUTSIDE else sorted(channels), settings)
        )
        trials, victim_class = front_end(train), _victim_class(train.paradigm, kind)
        if kind == OUTSIDE:
            victim = victim_class.fitted(
                trials, design=design, subject=train.subject, seed=settings.seed
            )
        elif design.built_in:
            victim = victim_class.fitted(
                trials,
                **{key: getattr(settings, key) for key in VICTIMS[train.paradigm][kind].settings},
            )
        else:
            with blaming(design.name, "`fit`"):
                victim = victim_class.fitted(trials, **design.entry.arguments)
        if (design.entry.linear or kind in LINEAR) and not design.entry.guard:
            with blaming(design.name, "checking `linear`"):
                victim = replace(victim, linear=linear_form(victim, trials))
        decoder = cls(design.name, train.reading, front_end, victim, kind)
        return (
            guarded(decoder, [train], front_end.channels, front_end.band)
            if design.entry.guard
            else decoder
        )

    def questioned(self, train: RecordedSpeller) -> Self:
        """Ready to be attacked: a victim without gradients has answered the first queries."""
        if self.victim.access == GRADIENTS:
            return self
        return replace(self, victim=self.victim.questioned(self.front_end(train)))

    def facing(self, trials: RecordedSpeller, device: str = "cpu") -> Speller[Any]:
        self.check(trials)
        if device == "auto" and self.paradigm == "p300":  # which has yet to pass on a GPU
            device = "cpu"
        return self.front_end.speller(
            self.victim, self.front_end(self.repaired(trials)), select_device(device)
        )

    def facing_file(self, path: PathLike, device: str = "cpu") -> Speller[Any]:
        return self.facing(load_record(str(path), RECORDED[self.paradigm]), device)

    def inputs(self, trials: RecordedSpeller) -> tuple[FloatArray, IntArray]:
        self.check(trials)
        windows, labels = self.front_end(self.repaired(trials)).labelled_windows()
        return self.victim.as_given(windows), labels

    def measures(self, trials: RecordedSpeller) -> dict[str, Any]:
        """P300 is read out at the most repeats that each character reaches."""
        is_ours = self.kind in VICTIMS[self.paradigm]
        speller = self.facing(trials)
        with nullcontext() if is_ours else blaming(self.name, "`decide`"):
            return speller.measures()

    def _read(self, recordings: Iterable[Recording], entry: DatasetEntry) -> RecordedSpeller:
        return self.front_end.read(recordings, entry, self.reading, bool(self.guard))

    def _predict(self, trials: RecordedSpeller) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "file": trials.files,
                "cue_seconds": trials.cue_seconds,
                "trial": np.arange(len(trials)),
                "label": trials.named(trials.labels),
                "predicted": trials.named(self.facing(trials).typed()),
            }
        )

    def _checkpoint(self) -> dict[str, Any]:
        return {
            "front_end": vars(self.front_end),
            "kind": self.kind,
            "victim": self.victim.stored(),
        }

    @classmethod
    def restore(cls, checkpoint: Mapping[str, Any]) -> Self:
        name, kind, reading = (
            checkpoint["name"],
            checkpoint["kind"],
            Reading(**checkpoint["reading"]),
        )
        paradigm = str(reading.entry.paradigm)
        front_end = SPELLERS[paradigm].front_end.load()(**checkpoint["front_end"])
        with blaming(name, "loading it"):
            victim = _victim_class(paradigm, kind).restore(checkpoint["victim"])
        return cls(
            name,
            reading,
            front_end,
            victim,
            kind,
            fitted_on=checkpoint["fitted_on"],
            guard=Guard.restore(checkpoint.get("guard")),
        )


def _kind_of(design: Design) -> str:
    if design.built_in:
        return design.built_in
    with blaming(design.name, f"importing {design.import_path}"):
        source = resolve_name(design.import_path) if design.import_path else design.given
    if not _is_victim(source):
        return OUTSIDE
    if design.is_trained or design.entry.rate:
        raise DecoderError(design.name, "a `Victim` class takes neither `trained` nor `rate`")
    return design.import_path or f"{source.__module__}:{source.__qualname__}"


def _is_victim(source: Any) -> bool:
    return inspect.isclass(source) and issubclass(source, Victim)


def _victim_class(paradigm: str, kind: str) -> type[Victim]:
    entry = OUTSIDE_VICTIM if kind == OUTSIDE else VICTIMS[paradigm].get(kind)
    if not _is_victim(found := entry.load() if entry else resolve_name(kind)):
        raise InputError(f"{kind} is no `Victim`")
    return found
