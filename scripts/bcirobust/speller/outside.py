"""A user's estimator or module as a victim. It gets windows in its own unit and at its own rate."""

import copy
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from bcirobust.access import GRADIENTS
from bcirobust.arrays import FloatArray, IntArray
from bcirobust.decoders.classifier import Task
from bcirobust.decoders.design import Design
from bcirobust.decoders.estimator import Estimator
from bcirobust.decoders.module import Module
from bcirobust.decoders.outside import Outside
from bcirobust.decoders.pickles import packed, unpacked
from bcirobust.decoders.probing import access_to
from bcirobust.errors import blaming
from bcirobust.networks.training import train_balanced
from bcirobust.recordings.trials import unit_factor
from bcirobust.settings import DecoderEntry
from bcirobust.speller.p300.slope import mean_slope
from bcirobust.speller.trials import P300Trials, SpellerTrials
from bcirobust.speller.victim import Victim, tensor
from bcirobust.storage import field_values

N_TRIED = 512
"""So many windows show a victim's scores."""
LOG_ODDS_DEVIATIONS, FURTHEST_LOG_ODDS = (0.01, 10), 15
"""Scores that vary less or more than so, or lie further from zero on average, are no log-odds."""
CRAFTING_DEVIATION = 3


@dataclass(frozen=True)
class OutsideVictim(Victim):
    classifier: Estimator | Module
    gain: Tensor
    """(channels, 1): from the front end's scale to the decoder's unit."""
    offset: Tensor
    """(channels, 1): the mean that the front end took out, in that unit."""
    resampler: Tensor | None
    is_p300: bool
    centre: float = 0.0
    deviation: float = 1.0
    """Of P300 scores that are no log-odds, which are standardised for the vote."""
    tally: Counter[str] = field(default_factory=Counter, compare=False)

    @classmethod
    def fit(cls, trials: SpellerTrials, *, design: Design, subject: str, seed: int) -> Self:
        rate = design.entry.rate or trials.rate
        resampler = _resampler(trials.window_samples, trials.rate, rate)
        n_samples = trials.window_samples if resampler is None else resampler.shape[1]
        frequencies = tuple(map(float, getattr(trials, "frequencies", ())))
        task = Task(trials.channels, n_samples, rate, trials.window_classes, frequencies)
        factor = unit_factor(trials.unit, design.entry.unit)
        gain = tensor(factor * trials.scale)[:, None]
        offset = tensor(factor * np.atleast_1d(trials.mean))[:, None]
        windows, labels = trials.training_windows()
        some = torch.as_tensor(windows[:: -(-len(windows) // N_TRIED)])
        signals = _converted(torch.as_tensor(windows), gain, resampler).add_(offset).numpy()
        classifier = Outside(design, task).build(subject, seed, signals)
        if not design.is_trained:
            classifier = _taught(classifier, signals, labels, seed)
        if isinstance(classifier, Module):
            classifier.eval().requires_grad_(False)
        victim = cls(classifier, gain, offset, resampler, is_p300=isinstance(trials, P300Trials))
        victim = victim._with_usable_logits(some) if victim.is_p300 else victim
        return replace(victim, access=access_to(classifier, victim, some), tally=Counter())

    @torch.no_grad()
    def _with_usable_logits(self, windows: Tensor) -> Self:
        """A P300 vote takes each score for log-odds, and some are on quite another scale."""
        scores = self.classifier.logits(self.encode(windows) + self.offset).diff()
        centre, deviation = float(scores.mean()), float(scores.std())
        least, most = LOG_ODDS_DEVIATIONS
        are_log_odds = least < deviation < most and abs(centre) < FURTHEST_LOG_ODDS
        if are_log_odds or self.classifier.gives_probabilities or not deviation:
            return replace(self, softening=max(1, deviation / CRAFTING_DEVIATION))
        return replace(self, centre=centre, deviation=deviation)

    def refitted(self, trials: SpellerTrials) -> Self:
        if self.fit_settings["design"].is_trained:
            return self
        return super().refitted(trials).questioned(trials)

    def questioned(self, trials: SpellerTrials) -> Self:
        if self.access == GRADIENTS or self.mean_slope is not None:
            return replace(self, tally=self.tally.copy())
        asked = replace(self, tally=Counter())
        if not isinstance(trials, P300Trials):
            return asked
        return replace(asked, mean_slope=mean_slope(asked, trials, self.fit_settings["seed"]))

    @property
    def n_queries(self) -> int:
        return 0 if self.access == GRADIENTS else self.tally["windows"]

    def encode(self, windows: Tensor) -> Tensor:
        return _converted(windows, self.gain, self.resampler)

    def decide(self, encoded: Tensor) -> Tensor:
        self.tally["windows"] += len(encoded)
        if isinstance(self.classifier, Module) and self.access == GRADIENTS:
            logits = self.classifier(encoded + self.offset)
        else:
            logits = self.classifier.logits(encoded + self.offset).to(encoded.device)
        if self.is_p300:
            return ((logits[:, 1] - logits[:, 0] - self.centre) / self.deviation).float()
        return (logits - logits.mean(1, keepdim=True)).float()

    def choose(self, encoded: Tensor) -> Tensor:
        if isinstance(self.classifier, Estimator):
            return torch.as_tensor(self.classifier.choices(encoded + self.offset))
        return super().choose(encoded)

    def as_given(self, windows: FloatArray) -> FloatArray:
        return self.encode(torch.as_tensor(windows)).add_(self.offset).numpy()

    def to(self, *where: Any) -> Self:
        moved = super().to(*where)
        if isinstance(self.classifier, Module) and moved.gain.device != self.gain.device:
            return replace(moved, classifier=copy.deepcopy(self.classifier).to(*where))
        return moved

    def stored(self) -> dict[str, Any]:
        design = self.fit_settings["design"]
        with blaming(design.name, "saving it"):
            parts = packed(vars(design) | {"entry": dict(design.entry)})
        return field_values(self) | {
            "classifier": self.classifier.checkpoint(),
            "fit_settings": self.fit_settings | {"design": parts},
            "tally": dict(self.tally),
        }

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        parts = unpacked(stored["fit_settings"]["design"])
        design = Design(**parts | {"entry": DecoderEntry(**parts["entry"])})
        rebuilt = {
            "classifier": Outside.restore(stored["classifier"]),
            "fit_settings": stored["fit_settings"] | {"design": design},
            "tally": Counter(stored["tally"]),
        }
        return cls(**{**stored, **rebuilt})


def _converted(windows: Tensor, gain: Tensor, resampler: Tensor | None) -> Tensor:
    return windows * gain if resampler is None else (windows * gain) @ resampler


def _taught(
    classifier: Estimator | Module, signals: FloatArray, labels: IntArray, seed: int
) -> Estimator | Module:
    if isinstance(classifier, Estimator):
        return classifier.fit(signals, labels)
    with blaming(classifier.name, "training"):
        train_balanced(classifier.train(), signals, labels, seed)
    return classifier


def _resampler(n_samples: int, old: float, new: float) -> Tensor | None:
    """(samples, new samples): MNE's resampling of epochs, as a product."""
    if old == new:
        return None
    from mne.filter import resample

    return tensor(resample(np.eye(n_samples), new, old, npad="auto", pad="edge", verbose="error"))
