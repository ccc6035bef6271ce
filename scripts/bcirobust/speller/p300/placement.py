"""Where a P300 template lands: at each flash that lights the attacker's key."""

import numpy as np
import torch
from torch import Tensor

from bcirobust.arrays import BoolArray, FloatArray, IntArray
from bcirobust.speller.trials import P300Trials

NEVER = 10**9
"""An onset beyond any trial's end."""


def attacked_onsets(trials: P300Trials, attackers: IntArray) -> IntArray:
    """(trials, variants, flashes) in order, for attacker characters (trials, variants).

    A key that flashes less often than others has `NEVER` for the rest.
    """
    hit = trials.lit[trials.codes[:, None], attackers[..., None]]
    return np.sort(np.where(hit, trials.onsets[:, None], NEVER))[..., : hit.sum(axis=2).max()]


def place(template: Tensor, onsets: IntArray, n_samples: int) -> Tensor:
    """The continuous perturbation (channels, n_samples). Overlaps add up."""
    length = template.shape[1]
    samples = torch.as_tensor((onsets[:, None] + np.arange(length)).ravel(), device=template.device)
    canvas = template.new_zeros(len(template), max(n_samples, onsets.max() + length))
    return canvas.index_add(1, samples, template.repeat(1, len(onsets)))[:, :n_samples]


def overlaps(
    trials: P300Trials, trial: IntArray, flash: IntArray, length: int, delay: int
) -> tuple[IntArray, IntArray, BoolArray]:
    """For each epoch, the flashes around it: (epochs, neighbours) offsets, codes, and whether
    that flash's template would reach the epoch.

    An offset is where that flash's template would start within the epoch.
    """
    n_flashes = trials.onsets.shape[1]
    step = max(1, int(np.diff(trials.onsets[np.unique(trial)]).min()))
    reach = np.arange(-((length + delay) // step), trials.epoch_samples // step + 1)
    neighbours = flash[:, None] + reach
    inside = np.clip(neighbours, 0, n_flashes - 1)
    offsets = trials.onsets[trial[:, None], inside] + delay - trials.onsets[trial, flash][:, None]
    lands = (neighbours == inside) & (offsets > -length) & (offsets < trials.epoch_samples)
    return offsets, trials.codes[trial[:, None], inside], lands


def distinct_versions(placed: BoolArray) -> tuple[IntArray, BoolArray, IntArray]:
    """Of `placed` (epochs, variants, neighbours), which says where each variant puts a template.

    Returns the epoch and the `placed` row of each distinct version, and for (epochs, variants)
    which version that is.
    """
    n_epochs, n_variants, _ = placed.shape
    rows, epochs = placed.reshape(n_epochs * n_variants, -1), np.arange(n_epochs).repeat(n_variants)
    keys = np.c_[epochs[:, None].view(np.uint8), np.packbits(rows, axis=1)]
    _, first, which = np.unique(
        keys.view(f"V{keys.shape[1]}"), return_index=True, return_inverse=True
    )
    return epochs[first], rows[first], which.reshape(n_epochs, n_variants)


def shifted(template: Tensor, offsets: IntArray, epoch_samples: int) -> Tensor:
    """(offsets, channels, epoch_samples): the template as an epoch sees it from each offset."""
    padded = torch.nn.functional.pad(template, (epoch_samples, epoch_samples))
    return padded[:, epoch_samples - offsets[:, None] + np.arange(epoch_samples)].transpose(0, 1)


def mixture(offsets: IntArray, placed: BoolArray) -> tuple[IntArray, FloatArray]:
    """The distinct offsets, and (epochs, offsets) counts of the templates that start at each."""
    distinct, columns = np.unique(offsets[placed], return_inverse=True)
    counts = np.zeros((len(offsets), len(distinct)), np.float32)
    np.add.at(counts, (np.nonzero(placed)[0], columns), 1)
    return distinct, counts


def placed_energy(template: FloatArray, onsets: IntArray, ends: IntArray) -> FloatArray:
    """Energy of the perturbation before `ends`, for rising onsets (..., n), without forming it.

    It is the sum over pairs of overlapping templates of their product, as far as it is kept.
    """
    length = template.shape[1]
    gram = np.pad(template.T.astype(float) @ template, ((0, length), (0, 0)))
    steps = np.arange(length)
    # products[lag, n] sums the first n products of the template with itself, `lag` samples on.
    products = np.pad(
        gram[np.arange(length + 1)[:, None] + steps, steps].cumsum(1), ((0, 0), (1, 0))
    )
    kept = np.clip(ends[..., None] - onsets, 0, length)
    energy = products[0, kept].sum(-1)
    for apart in range(1, onsets.shape[-1]):
        lags = np.minimum(onsets[..., apart:] - onsets[..., :-apart], length)
        if lags.min() == length:
            break
        energy += 2 * products[lags, kept[..., apart:]].sum(-1)
    return energy


def energy_under(
    cumulative: FloatArray, onsets: IntArray, length: int, ends: IntArray
) -> FloatArray:
    """Signal energy over the perturbed samples, from each trial's cumulative power."""
    stops = np.minimum(
        onsets + length, np.concatenate([onsets[..., 1:], onsets[..., -1:] + length], -1)
    )
    rows, limit = np.arange(len(cumulative))[:, None, None], ends[..., None]
    spans = cumulative[rows, np.minimum(stops, limit)] - cumulative[rows, np.minimum(onsets, limit)]
    return spans.sum(-1)
