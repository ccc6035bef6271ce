"""What gives gradients in place of a motor-imagery decoder that only answers queries."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bcirobust.arrays import IntArray
from bcirobust.imagery.classical import Tangent
from bcirobust.imagery.facing import ImageryFacing
from bcirobust.perturbations.probes import probed_scores

SPECTRAL_KNOTS = 16


def starters(facing: ImageryFacing) -> list[ImageryFacing]:
    """`tangent`, taught to give the decoder's answers."""
    every = np.arange(len(facing.windows))
    signals = facing.normalised(every, facing.blank()[None, :1])[:, 0].cpu().numpy()
    answers = facing.decoder.classifier.decisions(signals)[0]
    facing.tally["trials"] += len(signals)
    if len(set(answers)) < len(facing.decoder.classes):
        return []
    trials = facing.front_end.labelled(signals, facing.trials)
    return [facing.with_classifier(Tangent.fit(replace(trials, labels=answers)))]


class Probed(ImageryFacing):
    """A probe changes either the template's scalp pattern or its waveform, and keeps the other.
    A decoder of power answers to no other small change."""

    sampled_pairs = 96

    @staticmethod
    def of(facing: ImageryFacing) -> Probed:
        probed = Probed(facing.decoder, facing.people)
        vars(probed).update(vars(facing), _known={})
        return probed

    def _attacked_scores(
        self, drawn: IntArray, templates: Tensor, rng: np.random.Generator
    ) -> Tensor:
        patterns, _, waves = torch.linalg.svd(templates[0].detach(), full_matrices=False)
        pattern, wave, pairs = patterns[..., :1], waves[:, :1], templates.shape[:2]
        new_patterns = F.normalize(
            self.tensor(rng.normal(size=(*pairs, *pattern.shape[1:]))), dim=2
        )
        probes = new_patterns * wave + pattern * self._new_waves(wave, len(drawn), rng)

        def answers(added: Tensor) -> Tensor:
            return self._scores(self.normalised(drawn, added).flatten(0, 1)).unflatten(0, pairs)

        return probed_scores(answers, templates[0], probes, self.access).flatten(0, 1)

    def _new_waves(self, wave: Tensor, count: int, rng: np.random.Generator) -> Tensor:
        """The wave through a random smooth filter, which soon finds the rhythm that matters; and
        every fourth time noise, for a decoder that minds the phase."""
        spectrum, shape = torch.fft.rfft(wave), (count, *wave.shape)
        knots = self.tensor(rng.normal(size=(count, len(wave), SPECTRAL_KNOTS)))
        gains = F.interpolate(knots, spectrum.shape[-1], mode="linear")[:, :, None]
        waves = torch.fft.irfft(gains * spectrum, wave.shape[-1])
        waves[::4] = self.band_limited(self.tensor(rng.normal(size=shape)[::4]))
        return F.normalize(waves, dim=-1)
