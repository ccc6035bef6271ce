"""What each speller job needs."""

from collections.abc import Iterable
from typing import Any

from bcirobust import registry
from bcirobust.registry import Entry
from bcirobust.workflow import paths
from bcirobust.workflow.fingerprint import fingerprint
from bcirobust.workflow.jobs import DecoderJob


class SpellerJob(DecoderJob):
    @property
    def paradigm(self) -> registry.Paradigm:
        return registry.SPELLERS[self.dataset.paradigm]

    @property
    def victim(self) -> Entry:
        if built_in := self.design.built_in:
            return registry.VICTIMS[self.dataset.paradigm][built_in]
        return registry.OUTSIDE_VICTIM

    def attack(self, name: str | None = None) -> Entry:
        return registry.ATTACKS[self.dataset.paradigm][name or self.keys["attack"]]

    @property
    def fitting(self) -> list[Entry]:
        return [self.paradigm.front_end, self.victim]

    @property
    def crafting(self) -> list[Entry]:
        return [self.paradigm.budget, self.attack()]

    @property
    def curving(self) -> list[Entry]:
        return [
            self.paradigm.detector,
            self.attack("margin"),
            *map(self.attack, self.settings.attacks),
        ]

    def uses(self, entries: Iterable[Entry] = (), *keys: str) -> dict[str, Any]:
        """The settings of these entries, and those of further keys."""
        used = [key for entry in entries for key in entry.settings]
        return {"paradigm": self.dataset.paradigm, "values": self.picked([*used, *keys])}

    def code(self, script: str, entries: Iterable[Entry] = ()) -> str:
        victims = registry.VICTIMS[self.dataset.paradigm]
        used = [*self.fitting, *entries]
        if not self.design.built_in:
            used += [victims[name] for name in registry.STARTERS[self.dataset.paradigm]]
            used += registry.STAND_INS[self.dataset.paradigm]
        return self.hashed(script, *(entry.target for entry in used))

    @property
    def reader_code(self) -> str:
        return fingerprint("prepare_speller", self.subject.reader, self.paradigm.prepare.target)

    @property
    def templates(self) -> list[str]:
        return [self.path(paths.TEMPLATES, attack=name) for name in self.settings.attacks]

    @property
    def _others(self) -> list[str]:
        return [name for name in self.dataset.subjects if name != self.keys["subject"]]

    @property
    def origins(self) -> list[tuple[str, str]]:
        """The subjects and victims whose templates are tried on this pair, its own first."""
        subject = self.keys["subject"]
        of_subjects = [(name, self.name) for name in (subject, *self._others)]
        return of_subjects + [(subject, name) for name in self.dataset.designs if name != self.name]

    @property
    def transferred(self) -> dict[str, list[str]]:
        """The templates of `origins`, in their order, and the other subjects' decoders."""
        templates = [
            self.path(paths.TEMPLATES, subject=subject, victim=victim, attack="margin")
            for subject, victim in self.origins
        ]
        n_own = len(self.dataset.subjects)
        return {
            "templates": templates[:n_own],
            "foreign": templates[n_own:],
            "other_decoders": [self.path(paths.SPELLER_DECODER, subject=s) for s in self._others],
            "other_trains": [self.path(paths.TRAIN, subject=s) for s in self._others],
        }
