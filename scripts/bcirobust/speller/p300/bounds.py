"""An upper bound on Σ w_f σ(z_f + ⟨a_f, p⟩) over all ‖p‖ ≤ 1.

For any multipliers λ and any set S of points p, the sum is at most

    Σ_f max over u in U_f of (w_f σ(z_f + u) − λ_f u)  +  max over p in S of ⟨Σ λ_f a_f, p⟩,

where U_f holds every ⟨a_f, p⟩ of S. Both maxima have a closed form. So the search for good
multipliers decides how tight the bound is, and never whether it holds. The sets are slabs of the
ball, across the direction that helps the sum most; in a slab, each U_f is short.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

SLAB_EDGES = (-1.0, 0.3, 0.6, 0.78, 0.9, 0.97, 1.0)
ITERATIONS = 6
ROUNDING = 1e-12


def highest_lead(weights: Tensor, starts: Tensor, slopes: Tensor) -> Tensor:
    """(...) from w and z (..., flashes) and a (..., flashes, dimensions), in double precision."""
    axis = F.normalize((weights.clamp_min(0)[..., None, :] @ slopes), dim=-1, eps=1e-300)
    slabs, across = _Slabs(axis), slopes.mT
    along, lengths = axis @ across, slopes.norm(dim=-1)[..., None, :]
    lowest, highest = -slabs.reach(-along, lengths), slabs.reach(along, lengths)
    weights, starts = weights[..., None, :], starts[..., None, :]
    terms = _Terms(weights, starts, starts + lowest, starts + highest)
    envelope_slope, point = terms.envelope_slope(), slabs.furthest(axis)
    bounds = []
    for step in range(ITERATIONS):  # Frank and Wolfe's, on the terms' concave envelopes
        multipliers = envelope_slope(point @ across)
        pull = multipliers @ slopes
        furthest = slabs.furthest(pull)
        support = slabs.reach((pull * axis).sum(-1, keepdim=True), pull.norm(dim=-1, keepdim=True))
        bounds.append(terms.conjugate(multipliers).sum(-1) + support[..., 0])
        point = point + 2 / (step + 3) * (furthest - point)
    return torch.stack(bounds).amin(0).amax(-1) + ROUNDING


@dataclass(frozen=True)
class _Slabs:
    """The unit ball, cut across an axis (..., 1, dimensions). Results are (..., slabs, n)."""

    axis: Tensor

    def _height(self, along: Tensor, length: Tensor) -> Tensor:
        edges = self.axis.new_tensor(SLAB_EDGES)[:, None]
        return (along / length.clamp_min(1e-300)).clamp(edges[:-1], edges[1:])

    def reach(self, along: Tensor, length: Tensor) -> Tensor:
        """The highest ⟨v, p⟩, from v's part along the axis and its length."""
        height, aside = self._height(along, length), (length**2 - along**2).clamp_min(0).sqrt()
        return along * height + (aside + 1e-7 * length) * (1 - height**2).sqrt()

    def furthest(self, vectors: Tensor) -> Tensor:
        """The p that attains it."""
        along = (vectors * self.axis).sum(-1, keepdim=True)
        height = self._height(along, vectors.norm(dim=-1, keepdim=True))
        aside = F.normalize(vectors - along * self.axis, dim=-1)
        return height * self.axis + (1 - height**2).sqrt() * aside


@dataclass(frozen=True)
class _Terms:
    """w σ(x), for logits x between two ends."""

    weights: Tensor
    starts: Tensor
    lowest: Tensor
    highest: Tensor

    def conjugate(self, multipliers: Tensor) -> Tensor:
        """The exact maximum of w σ(x) − λ (x − z): at an end, or where w σ'(x) = λ."""
        slope = (multipliers / self.weights).nan_to_num(0.25).clamp(1e-300, 0.25)
        turn = 2 * (0.5 + (0.25 - slope).sqrt()).log() - slope.log()
        inside = (turn * self.weights.sign()).clamp(self.lowest, self.highest)
        values = (
            self.weights * x.sigmoid() - multipliers * (x - self.starts)
            for x in (self.lowest, self.highest, inside)
        )
        return torch.stack(list(values)).amax(0)

    def envelope_slope(self) -> Callable[[Tensor], Tensor]:
        """By the logits' shifts. Since −σ(x) = σ(−x) − 1, a rival's term is a mirrored one."""
        sign = self.weights.sign()
        first = torch.minimum(sign * self.lowest, sign * self.highest)
        last = torch.maximum(sign * self.lowest, sign * self.highest)
        # Nearly where the line from a first end below zero touches σ.
        touch = torch.where(first < 0, (-first / 2).asinh(), first)
        touch = touch.minimum(last)
        chord = (touch.sigmoid() - first.sigmoid()) / (touch - first).clamp_min(1e-9)

        def at(shifts: Tensor) -> Tensor:
            x = sign * (self.starts + shifts)
            return self.weights * torch.where(x <= touch, chord, x.sigmoid() * (-x).sigmoid())

        return at
