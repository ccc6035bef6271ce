"""For a linear victim, a ceiling on what any fixed template can take over.

A template moves each flash's logit by a linear function of itself. In coordinates p where its
energy is ‖p‖², flash f moves by ⟨a_f, p⟩. The attacker's key wins only if it leads every rival, and
`bounds.highest_lead` bounds that lead from above over all p within a budget. A pair of a trial and
a key is safe at a budget where the bound is negative for some rival, and so at every weaker one.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import scipy
import torch
from torch import Tensor

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.progress import counted
from bcirobust.speller.p300 import placement
from bcirobust.speller.p300.bounds import highest_lead
from bcirobust.speller.p300.linearity import SATURATED
from bcirobust.speller.p300.speller import P300Speller

STRONGEST_DB, WEAKEST_DB, HALVINGS = -20.0, 100.0, 11
ROUNDING = 1e-3
"""A template may exceed its budget, or its effect the weights', by this share."""
LEAST_LEAD = 2 * np.exp(-SATURATED)
"""What saturated votes, which need not follow the weights, can add to a lead."""


@dataclass(frozen=True)
class Proof:
    safe_from: FloatArray
    """For each pair that does not end as the attacker's key anyway, an SPR in dB from which on no
    template wins it; infinite where none is known."""

    def ceiling(self, spr_db: float) -> float:
        return float(np.mean(spr_db < self.safe_from))

    def spr_at(self, level: float) -> float:
        """From this SPR on, the ceiling is below the level."""
        falling = np.sort(self.safe_from)[::-1]
        spr = falling[int(np.ceil(level * len(falling))) - 1]
        return float(spr) if np.isfinite(spr) else np.nan


@torch.no_grad()
def proofs(crafting: P300Speller, test: P300Speller, length: int) -> dict[int | None, Proof]:
    """By number of repeats, for templates of `length` samples, whose energy is measured on the
    crafting trials as a budget is."""
    trials, linear = test.trials, test.victim.linear
    assert linear is not None
    offsets = np.arange(-length + 1, trials.epoch_samples)
    responses = _responses(linear["weights"].cpu().numpy(), offsets, crafting.pair_counts, length)
    responses *= (1 + ROUNDING) ** 2 * crafting.signal_energy
    found: dict[int | None, list[FloatArray]] = {repeats: [] for repeats in trials.repeats}
    for trial in counted(range(len(trials)), "trial"):
        slopes = _slopes(test, trial, responses, length)
        for repeats in (n for n in trials.repeats if n <= trials.rounds[trial]):
            seen = slice(repeats * trials.n_codes)
            logits, codes = test.clean_logits[trial, seen].double(), trials.codes[trial, seen]
            votes = test.votes(logits, codes).cpu().numpy()
            shares = _lead_shares(trials.lit, votes)[..., codes] / repeats
            safe_from = _safe_from(logits.cpu(), shares, slopes[:, seen], linear["slack"])
            found[repeats].append(np.delete(safe_from, votes.argmax()))
    return {repeats: Proof(np.concatenate(own)) for repeats, own in found.items()}


def _responses(
    weights: FloatArray, offsets: IntArray, pair_counts: FloatArray, length: int
) -> FloatArray:
    """(offsets, offsets): the products ⟨a, a'⟩ of single templates that start at these offsets."""
    lags = np.pad(pair_counts, (0, length))[:length]
    energy = scipy.linalg.toeplitz(np.r_[lags[0], lags[1:] / 2])
    padded = np.pad(weights.astype(float), ((0, 0), (length, length)))
    samples = length + offsets[:, None] + np.arange(length)
    whitening = np.linalg.inv(np.linalg.cholesky(energy)).T
    by_channel = (channel[samples] @ whitening for channel in padded)
    return reduce(np.add, (own @ own.T for own in by_channel))


def _slopes(test: P300Speller, trial: int, responses: FloatArray, length: int) -> Tensor:
    """(keys, flashes, dimensions): a_f under each attacker's key, at a budget of 0 dB."""
    trials, flashes = test.trials, np.arange(test.trials.codes.shape[1])
    offsets, codes, lands = placement.overlaps(
        trials, np.full_like(flashes, trial), flashes, length, 0
    )
    distinct, places = np.unique(np.where(lands, offsets, 0) + length - 1, return_inverse=True)
    variances, axes = np.linalg.eigh(responses[np.ix_(distinct, distinct)])
    singles = (axes * np.sqrt(variances.clip(0)))[places.reshape(offsets.shape)]
    is_placed = trials.lit[codes] & lands[..., None]
    return torch.as_tensor(is_placed.mT @ singles).transpose(0, 1)


def _lead_shares(lit: np.ndarray, votes: FloatArray) -> FloatArray:
    """(keys, rivals, codes): each code's weight in a key's lead over its rivals. Those are the best
    other key, and the best that shares each of its flashes."""
    shares, n_keys = (lit / lit.sum(axis=0)).T, len(votes)
    own_codes = np.argsort(~lit.T, kind="stable")[:, : lit.sum(axis=0).max()]
    among = np.concatenate([np.ones((n_keys, 1, n_keys), bool), lit[own_codes]], axis=1)
    is_other = ~np.eye(n_keys, dtype=bool)[:, None]
    rivals = np.where(is_other, votes + 2 * among, -np.inf).argmax(axis=2)
    return shares[:, None] - shares[rivals]


def _safe_from(logits: Tensor, shares: FloatArray, slopes: Tensor, slack: float) -> FloatArray:
    """(keys,), by bisection. What it returns is always a budget at which the bound was negative."""
    order = np.argsort(shares == 0, kind="stable")[..., : (shares != 0).sum(axis=2).max()]
    weights = torch.as_tensor(np.take_along_axis(shares, order, axis=2))
    starts = logits[order] + slack * weights.sign()
    own_slopes = slopes[np.arange(len(slopes))[:, None, None], order]
    unsafe = torch.full((len(shares),), STRONGEST_DB, dtype=torch.float64)
    safe, proved = unsafe + WEAKEST_DB - STRONGEST_DB, unsafe + np.inf
    for _ in range(HALVINGS):
        middle = (unsafe + safe) / 2
        sizes = 10 ** (-middle / 20)[:, None, None, None]
        holds = (highest_lead(weights, starts, sizes * own_slopes) < -LEAST_LEAD).any(1)
        unsafe, safe = unsafe.where(holds, middle), middle.where(holds, safe)
        proved = middle.where(holds, proved)
    return proved.numpy()
