"""A motor-imagery decoder facing trials, with one template for each class.

A template fills the window of every trial, after the band-pass filter and ahead of the
normalisation, which so meets it too. Signals are in microvolts where their unit is known.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor

from bcirobust.access import GRADIENTS
from bcirobust.arrays import FloatArray, IntArray
from bcirobust.decoders.classifier import Differentiable
from bcirobust.decoders.probing import N_NUDGED, access_to
from bcirobust.imagery import normalisers
from bcirobust.imagery.spectral import inverse_root
from bcirobust.imagery.trials import RecordedImagery
from bcirobust.perturbations.facing import Facing, Outcome, within_band
from bcirobust.recordings.trials import unit_factor
from bcirobust.typical import typical
from bcirobust.whitening import floored

if TYPE_CHECKING:
    from bcirobust.imagery.decoder import ImageryDecoder

Stretch = tuple[IntArray, list[FloatArray]]


class ImageryFacing(Facing):
    """Templates are crafted on all of its `people`, and scored on the first."""

    trials: RecordedImagery
    sampled_pairs = 32
    """Of a trial and an attacker's class, in one step of crafting."""

    def __init__(
        self,
        decoder: ImageryDecoder,
        people: Sequence[RecordedImagery],
        crafted_for: float | None = None,
    ) -> None:
        """Templates that were `crafted_for` trials of another energy keep their SPR on these."""
        classifier = decoder.classifier
        super().__init__(*([classifier.device] if isinstance(classifier, Differentiable) else []))
        self.decoder, self.people, self.trials = decoder, people, people[0]
        self.crafted_for = crafted_for
        self.front_end = replace(decoder.front_end, unit="µV")
        self.n_samples = self.front_end.n_samples(self.trials)
        self.tally: Counter[str] = Counter()
        is_voltage = unit_factor(self.trials.unit, "mV") != 1
        self.to_its_unit = unit_factor("µV", decoder.front_end.unit) if is_voltage else 1.0

    def with_classifier(self, classifier: Differentiable) -> Self:
        """A built-in one, behind the same front end."""
        twin = type(self)(replace(self.decoder, classifier=classifier), self.people)
        vars(twin).update(stretches=self.stretches, access=GRADIENTS)
        return twin

    @cached_property
    def stretches(self) -> list[list[Stretch]]:
        """Each person's band-passed trials."""
        return [list(self.front_end.filtered(self.decoder.repaired(own))) for own in self.people]

    @cached_property
    def windows(self) -> Tensor:
        return self.tensor(np.concatenate(self._windows_by_stretch()))

    def _windows_by_stretch(self) -> list[FloatArray]:
        every = (segments for own in self.stretches for _, segments in own)
        return [normalisers.windows(segments, self.n_samples) for segments in every]

    @cached_property
    def _references(self) -> Tensor:
        """What the alignment whitens each trial by."""
        limit = self.front_end.outlier_limit
        own = [normalisers.references(windows, limit) for windows in self._windows_by_stretch()]
        return torch.as_tensor(np.concatenate(own), device=self.device)

    @cached_property
    def access(self) -> str:
        if not self.decoder.is_outside:
            return GRADIENTS
        first = self.windows[:N_NUDGED] * self.to_its_unit
        size = first.std()
        found = access_to(self.decoder.classifier, lambda x: self._scores(size * x), first / size)
        self.tally.clear()
        return found

    @property
    def labels(self) -> IntArray:
        """Among the decoder's classes, of which the trials may lack some."""
        places = [self.decoder.classes.index(name) for name in self.trials.classes]
        return np.array(places)[self.trials.labels]

    @property
    def n_queries(self) -> int:
        return 0 if self.access == GRADIENTS else self.tally["trials"]

    @cached_property
    def signal_energy(self) -> float:
        return typical(self.energy(self.windows).cpu().numpy())

    def energy(self, templates: Tensor) -> Tensor:
        return templates.square().sum((1, 2))

    def blank(self, seconds: float | None = None) -> Tensor:
        return self.windows.new_zeros(len(self.decoder.classes), *self.windows.shape[1:])

    def band_limited(self, templates: Tensor) -> Tensor:
        return within_band(templates, self.front_end.rate, self.front_end.band)

    def microvolts(self, templates: Tensor) -> float:
        size = float(self._as_added(templates).square().mean().sqrt())
        return np.nan if self.trials.microvolt is None else size

    def _as_added(self, templates: Tensor) -> Tensor:
        return templates * (self.signal_energy / (self.crafted_for or self.signal_energy)) ** 0.5

    def clean(self) -> list[Outcome]:
        return self.attacked(self.blank()[:1])

    def attacked(self, templates: Tensor, delay: int = 0) -> list[Outcome]:
        chosen = [self._chosen(template) for template in self._as_added(templates).cpu().numpy()]
        return [Outcome(np.stack(chosen, axis=1), self.n_samples / self.front_end.rate)]

    def _chosen(self, template: FloatArray) -> IntArray:
        """Through the decoder's own normalisation, and its adaptation if it has one."""
        signals = np.empty((len(self.trials), *template.shape), np.float32)
        for members, segments in self.stretches[0]:
            attacked = [segment.copy() for segment in segments]
            for segment in attacked:
                segment[:, -self.n_samples :] += template
            signals[members] = self.to_its_unit * self.front_end.normalised(
                attacked, self.n_samples
            )
        return self.decoder.decisions(self.front_end.labelled(signals, self.trials))[0]

    def sample(
        self, templates: Tensor, rng: np.random.Generator, delay: int = 0
    ) -> tuple[Tensor, Tensor]:
        drawn = rng.integers(len(self.windows), size=max(4, self.sampled_pairs // len(templates)))
        scores = self._attacked_scores(drawn, templates.expand(len(drawn), -1, -1, -1), rng)
        return scores, torch.arange(len(templates), device=self.device).repeat(len(drawn))

    def _attacked_scores(
        self, drawn: IntArray, templates: Tensor, rng: np.random.Generator
    ) -> Tensor:
        return self._scores(self.normalised(drawn, templates).flatten(0, 1))

    def normalised(self, drawn: IntArray, templates: Tensor) -> Tensor:
        """A differentiable likeness of the front end, for (trials, variants, channels, samples).

        A template that is in every trial adds its covariance to the alignment's mean. `moving` is
        taken to follow the trial's own deviations.
        """
        signals, normalise = self.windows[drawn, None] + templates, self.front_end.normalise
        if normalise == "none":
            return self.to_its_unit * signals
        if normalise != "aligned":
            over = (-1,) if normalise == "moving" else (-2, -1)
            return signals / signals.std(over, keepdim=True).clamp_min(1e-30)
        references = self._references[drawn, None] + templates @ templates.mT / self.n_samples
        return inverse_root(floored(references, self.front_end.floor)).float() @ signals

    def _scores(self, signals: Tensor) -> Tensor:
        self.tally["trials"] += len(signals)
        classifier: Any = self.decoder.classifier
        logits = classifier.scores(signals) if signals.requires_grad else classifier.logits(signals)
        return (logits - logits.mean(1, keepdim=True)).float()
