"""A user's estimator or module as a victim. It gets windows in its own unit and at its own rate."""

import copy
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from bcirobust.access import FLAT_SCORES, GRADIENTS, LABELS, SCORES
from bcirobust.arrays import FloatArray
from bcirobust.decoders.classifier import Task
from bcirobust.decoders.design import Design
from bcirobust.decoders.estimator import Estimator
from bcirobust.decoders.module import Module
from bcirobust.decoders.outside import Outside
from bcirobust.decoders.pickles import packed, unpacked
from bcirobust.errors import DecoderError, blaming
from bcirobust.networks.training import train_balanced
from bcirobust.recordings.trials import unit_factor
from bcirobust.speller.p300.slope import mean_slope
from bcirobust.speller.trials import P300Trials, SpellerTrials
from bcirobust.speller.victim import Victim, tensor
from bcirobust.storage import field_values

N_NUDGED, NUDGE = 64, 1e-3
"""So many windows show how a victim answers a change of this share of the signal."""


@dataclass(frozen=True)
class OutsideVictim(Victim):
    classifier: Estimator | Module
    gain: Tensor
    """(channels, 1): from the front end's scale to the decoder's unit."""
    offset: Tensor
    """(channels, 1): the mean that the front end took out, in that unit."""
    resampler: Tensor | None
    is_p300: bool
    tally: Counter[str] = field(default_factory=Counter, compare=False)

    @classmethod
    def fit(cls, trials: SpellerTrials, *, design: Design, subject: str, seed: int) -> Self:
        rate = design.entry.rate or trials.rate
        resampler = _resampler(trials.window_samples, trials.rate, rate)
        n_samples = trials.window_samples if resampler is None else resampler.shape[1]
        frequencies = tuple(map(float, getattr(trials, "frequencies", ())))
        task = Task(trials.channels, n_samples, rate, trials.window_classes, frequencies)
        factor = unit_factor(trials.unit, design.entry.unit)
        victim = cls(
            Outside(design, task).build(subject, seed),
            gain=tensor(factor * trials.scale)[:, None],
            offset=tensor(factor * np.atleast_1d(trials.mean))[:, None],
            resampler=resampler,
            is_p300=isinstance(trials, P300Trials),
        )
        windows, labels = trials.training_windows()
        if not design.is_trained:
            victim = victim._taught(victim.as_given(windows), labels, seed)
        if isinstance(victim.classifier, Module):
            victim.classifier.eval().requires_grad_(False)
        some = torch.as_tensor(windows[np.linspace(0, len(windows) - 1, N_NUDGED).astype(int)])
        return replace(victim, access=victim._access(some), tally=Counter())

    def _taught(self, signals: FloatArray, labels: Any, seed: int) -> Self:
        if isinstance(self.classifier, Estimator):
            return replace(self, classifier=self.classifier.fit(signals, labels))
        with blaming(self.classifier.name, "training"):
            train_balanced(self.classifier.train(), signals, labels, seed)
        return self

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
        scaled = windows * self.gain
        return scaled if self.resampler is None else scaled @ self.resampler

    def decide(self, encoded: Tensor) -> Tensor:
        self.tally["windows"] += len(encoded)
        if isinstance(self.classifier, Module) and self.access == GRADIENTS:
            logits = self.classifier(encoded + self.offset)
        else:
            logits = self.classifier.logits(encoded + self.offset).to(encoded.device)
        return logits[:, 1] - logits[:, 0] if self.is_p300 else logits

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

    def _access(self, windows: Tensor) -> str:
        """Found by trying, since a module may well hide or round its gradients."""
        if isinstance(self.classifier, Estimator) and self.classifier.method == "predict":
            return LABELS
        nudges = NUDGE * torch.randn(windows.shape, generator=torch.Generator().manual_seed(0))
        with torch.no_grad():
            change = _contrast(self(windows + nudges)) - _contrast(self(windows - nudges))
        if (change == 0).float().mean() > 0.5:
            return FLAT_SCORES
        if isinstance(self.classifier, Estimator):
            return SCORES
        try:
            moving = windows.clone().requires_grad_()
            (gradients,) = torch.autograd.grad(_contrast(self(moving)).sum(), moving)
        except (RuntimeError, DecoderError):  # its graph is cut, or it leaves torch on the way
            return SCORES
        foreseen = 2 * (gradients * nudges).sum((1, 2))
        return GRADIENTS if (foreseen - change).norm() < 0.3 * change.norm() else SCORES

    def stored(self) -> dict[str, Any]:
        design = self.fit_settings["design"]
        with blaming(design.name, "saving it"):
            given = {"given": packed(design.given), "given_trained": design.given_trained}
        return field_values(self) | {
            "classifier": self.classifier.checkpoint(),
            "fit_settings": self.fit_settings | {"design": design.plain() | given},
            "tally": dict(self.tally),
        }

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        plain = stored["fit_settings"]["design"]
        design = replace(
            Design.from_plain(plain),
            given=unpacked(plain["given"]),
            given_trained=plain["given_trained"],
        )
        rebuilt = {
            "classifier": Outside.restore(stored["classifier"]),
            "fit_settings": stored["fit_settings"] | {"design": design},
            "tally": Counter(stored["tally"]),
        }
        return cls(**{**stored, **rebuilt})


def _contrast(scores: Tensor) -> Tensor:
    """One number for each window that depends on all of its scores."""
    return scores if scores.ndim == 1 else scores @ torch.linspace(-1, 1, scores.shape[1])


def _resampler(n_samples: int, old: float, new: float) -> Tensor | None:
    """(samples, new samples): MNE's resampling of epochs, as a product."""
    if old == new:
        return None
    from mne.filter import resample

    return tensor(resample(np.eye(n_samples), new, old, npad="auto", pad="edge", verbose="error"))
