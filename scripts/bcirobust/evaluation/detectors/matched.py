"""The P300 detector, which judges each round of flashes.

A weak template has to lie along the victim's gradient, and that points into directions where
there is little EEG. So a filter matched to the gradient sees it well above the background.
"""

import numpy as np
import torch
from torch import Tensor

from bcirobust.arrays import IntArray
from bcirobust.evaluation.detectors.detector import Detector
from bcirobust.perturbations.paper_p300 import direction
from bcirobust.speller.p300.lda import Lda, class_statistics
from bcirobust.speller.p300.speller import P300Speller
from bcirobust.speller.trials import P300Trials
from bcirobust.speller.victim import Victim, tensor, validation_splits


class MatchedFilter(Detector):
    @classmethod
    def calibrate(cls, speller: P300Speller) -> tuple[Victim, Tensor, int]:
        # A victim leans on directions that are quiet in its own training trials, and less so on
        # another day. So each half of the trials is judged through a victim that never saw it.
        clean = []
        for known, new in validation_splits(speller.trials, 2):
            refitted = P300Speller(speller.victim.refitted(known), known, speller.device)
            watcher = P300Speller(_probe(refitted), new)
            clean.append(cls.statistics(watcher, watcher.blank())[:, 0])
        return _probe(speller), torch.cat(clean), sum(map(len, clean))

    @staticmethod
    def statistics(watcher: P300Speller, templates: Tensor, delay: int = 0) -> Tensor:
        """(rounds, attacker characters), without the rounds that a short trial repeats."""
        trials, responses = (
            watcher.trials,
            watcher.flash_logits(templates[0], watcher.everyone, delay),
        )
        is_recorded = torch.as_tensor(
            trials.is_recorded[:, :: trials.n_codes], device=watcher.device
        )
        return _by_round(responses, trials.codes[:, None], trials).mT[is_recorded]

    @staticmethod
    def sample(watcher: P300Speller, templates: Tensor, rng: np.random.Generator) -> Tensor:
        responses, codes, _ = watcher.sample_flashes(templates, rng)
        return _by_round(responses, codes, watcher.trials)


def _probe(speller: P300Speller) -> Lda:
    """Blind to a real P300, and of unit variance on the background."""
    gradient = direction(speller).cpu().numpy()
    basis, means, covariance = class_statistics(speller.trials)
    response = means[1] - means[0]
    matched, natural = np.linalg.solve(covariance, np.c_[(gradient @ basis.T).ravel(), response]).T
    weights = matched - natural * (matched @ response) / (natural @ response)
    weights /= np.sqrt(weights @ covariance @ weights)
    return Lda(tensor(weights.reshape(len(gradient), -1) @ basis), float(-weights @ means[0]))


def _by_round(responses: Tensor, codes: IntArray, trials: P300Trials) -> Tensor:
    """An attack marks the flashes of one key: the highest sum of any key's responses.

    What a round's flashes share marks no key. It is drift, which differs from run to run.
    """
    rounds = responses.unflatten(-1, (-1, trials.n_codes))
    rounds = rounds - rounds.mean(-1, keepdim=True)
    order = np.argsort(codes.reshape(*codes.shape[:-1], -1, trials.n_codes))
    by_code = rounds.take_along_dim(torch.as_tensor(order, device=rounds.device), dim=-1)
    return (by_code @ responses.new_tensor(trials.lit)).amax(-1)
