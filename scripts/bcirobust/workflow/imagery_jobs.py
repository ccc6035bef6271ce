"""What each motor-imagery job needs."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from bcirobust import registry
from bcirobust.imagery.groups import spread
from bcirobust.settings import Recipe
from bcirobust.workflow import folds, paths
from bcirobust.workflow.jobs import DecoderJob
from bcirobust.workflow.plan import Plan

_FRONT_END = {"rate", "band", "normalise", "floor"}
CRAFTING_SUBJECTS = 16
_FINETUNING = {"finetune_steps", "finetune_rate"}


class ImageryJob(DecoderJob):
    def __init__(self, plan: Plan, wildcards: Mapping[str, str]) -> None:
        super().__init__(plan, wildcards)
        if wanted := self.keys.get("preparation"):  # any decoder with that front end will do
            model, recipe = next(
                pair
                for pair in product(
                    ["eegnet", *self.dataset.designs], self.settings.recipe_settings
                )
                if folds.preparation(self.dataset, *pair) == wanted
            )
            self.keys |= {"model": model, "recipe": recipe}

    @property
    def recipe(self) -> Recipe:
        return self.settings.recipe_settings[self.keys["recipe"]]

    @property
    def is_classical(self) -> bool:
        return self.design.built_in in registry.CLASSICAL

    @property
    def is_across(self) -> bool:
        return self.keys["protocol"] in ("pooled", "loso")

    @property
    def trials(self) -> str:
        if not self.is_across:
            return self.path(paths.IMAGERY_TRIALS)
        preparation = folds.preparation(self.dataset, self.name, self.keys["recipe"])
        return self.path(paths.POOL, preparation=preparation)

    @property
    def training_subjects(self) -> list[str]:
        return folds.training_subjects(self.dataset, self.keys["protocol"], self.keys["subject"])

    @property
    def checkpoint(self) -> str:
        return self._checkpoint(self.keys["recipe"], self.keys["protocol"], self.keys["subject"])

    @property
    def within(self) -> list[str]:
        """The subject's own decoder, if the study trains one."""
        own = self._checkpoint(self.keys["recipe"], "within", self.keys["subject"])
        return [own] * ("within" in self.settings.protocols and not self.settings.stack_seeds)

    def _checkpoint(self, recipe: Any, protocol: str, subject: str, **seed: int) -> str:
        name = folds.stored_under(self.dataset, protocol, subject)
        return self.path(paths.CHECKPOINT, recipe=recipe, protocol=protocol, subject=name, **seed)

    def _recorded(self, subjects: Iterable[str]) -> list[str]:
        return [self.path(paths.IMAGERY_TRIALS, subject=name) for name in subjects]

    @property
    def guards_trials(self) -> list[str]:
        """A guard learns from the trials as they were recorded, of those who are trained on."""
        return self._recorded(self.training_subjects if self.design.entry.guard else [])

    @property
    def crafting_trials(self) -> list[str]:
        return self._recorded(spread(self.training_subjects, CRAFTING_SUBJECTS))

    @property
    def stressed(self) -> list[tuple[dict[str, str], str, float]]:
        return self._first_seeds(self.keys["subject"])

    @property
    def deprived(self) -> list[tuple[str, list[tuple[dict[str, str], str]]]]:
        """Each subject's trials, and its decoders of this model but those that adapt."""
        return [
            (trials, [(labels, path) for labels, path, rate in self._first_seeds(name) if not rate])
            for name, trials in zip(self.dataset.subjects, self.everyone, strict=True)
        ]

    @property
    def deprived_files(self) -> dict[str, list[str]]:
        decoders = dict.fromkeys(path for _, own in self.deprived for _, path in own)
        return {"decoders": list(decoders), "trials": self.everyone}

    @property
    def everyone(self) -> list[str]:
        return self._recorded(self.dataset.subjects)

    def _first_seeds(self, subject: str) -> list[tuple[dict[str, str], str, float]]:
        """The first seed's decoders of one subject and model: their columns, checkpoint and rate
        of adaptation. The one for a new person comes first, for the map of electrodes."""
        own = [c for c in folds.conditions(self.dataset) if c.model == self.name]
        found = []
        for condition in sorted(own, key=lambda c: c.protocol != "loso"):
            recipe = self.settings.recipe_settings[condition.recipe]
            trained = recipe.base if condition.adapts else condition.recipe
            path = self._checkpoint(trained, condition.protocol, subject, seed=self.settings.seed)
            labels = {"recipe": condition.recipe, "protocol": condition.protocol}
            found.append((labels, path, recipe.adapt_rate * condition.adapts))
        return found

    @property
    def stack(self) -> list[str]:
        is_network = self.design.built_in not in (None, registry.ENSEMBLE, *registry.CLASSICAL)
        is_stacked = self.settings.stack_seeds and is_network
        return [self.path(paths.FOLD / "stack.pt")] if is_stacked else []

    @property
    def front_end(self) -> dict[str, Any]:
        return self.recipe.plain(*_FRONT_END)

    def training(self, is_across: bool | None = None, finetunes: bool = False) -> dict[str, Any]:
        """As much of the recipe as this decoder's training reads."""
        if self.is_classical or self.design.is_trained:
            return self.front_end
        is_across = self.is_across if is_across is None else is_across
        idle = {"base", "adapt_rate", "epochs_within" if is_across else "epochs_across"}
        is_ensemble = self.design.built_in == registry.ENSEMBLE
        idle |= set() if is_ensemble else {"members"}
        used = self.recipe.plain(
            *Recipe.model_fields.keys() - idle - (set() if finetunes else _FINETUNING)
        )
        names = self.name, self.design.built_in, "other", *used.get("members", ())
        return used | {"networks": {n: v for n, v in used["networks"].items() if n in names}}

    @property
    def predicted(self) -> list[tuple[int, str, str]]:
        """For each subject and seed of a condition: the seed, the decoder and the trials."""
        recipe = self.recipe.base if self._adapts else self.keys["recipe"]
        has_one = self.is_classical or self.design.is_trained
        return [
            (
                seed,
                self._checkpoint(recipe, self.keys["protocol"], subject, seed=seed),
                self.path(paths.IMAGERY_TRIALS, subject=subject),
            )
            for subject in self.dataset.subjects
            for seed in self.settings.seeds[: 1 if has_one else None]
        ]

    @property
    def predicted_files(self) -> dict[str, list[str]]:
        return {
            "decoders": list(dict.fromkeys(decoder for _, decoder, _ in self.predicted)),
            "trials": self.everyone,
        }

    @property
    def _adapts(self) -> bool:
        return bool(self.recipe.adapt_rate) and not (self.is_classical or self.design.is_trained)

    def code(self, script: str, *targets: str) -> str:
        if not (model := self.design.built_in):
            stand_ins = (entry.target for entry in registry.STAND_INS["imagery"])
            return self.hashed(script, registry.OUTSIDE_CLASSIFIER.target, *stand_ins, *targets)
        names = [model, *registry.NETWORKS] if model == registry.ENSEMBLE else [model]
        own = (registry.MODELS[name].target for name in names if name in registry.MODELS)
        return self.hashed(script, *own, *targets)
