"""Spectral functions of many small symmetric matrices, by repeated squaring.

A batched product of 32 × 32 matrices costs a fortieth of their eigendecomposition, and nothing
here divides by a gap between eigenvalues, so gradients stay finite where eigenvalues are equal.
"""

import math
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

_MOST_SQUARINGS = 48
_CORRECTED_POWERS = 6


def log_inner_product(weights: Tensor, matrices: Tensor) -> Tensor:
    """⟨weights, log matrices⟩ for symmetric (n, n) and positive definite (batch, n, n).

    With y = 1 − x, the sum −ln 2 · Σₖ y^(2^k) is the trapezoid rule for Frullani's integral of
    ln x. It is exact to about 1e-6 once the first few terms are corrected.
    """
    size = torch.linalg.matrix_norm(matrices).detach()  # no eigenvalue is larger
    identity = torch.eye(len(weights), dtype=matrices.dtype, device=matrices.device)
    complement = torch.addcdiv(identity, matrices, size[:, None, None], value=-1)
    return _LogSeries.apply(weights, complement) + weights.trace() * (size.log() + _series()[0])


@cache
def _series() -> tuple[float, float, tuple[float, ...]]:
    """Coefficients of 1, of y³, and of y, y², y⁴, y⁸, … in ln(1 − y)."""
    x = np.r_[np.geomspace(1e-6, 0.05, 300), np.linspace(0.05, 1, 600)]
    squares = (1 - x[:, None]) ** (2.0 ** np.arange(_MOST_SQUARINGS))
    basis = np.c_[np.ones_like(x), (1 - x) ** 3, squares[:, :_CORRECTED_POWERS]]
    rest = np.log(x) + math.log(2) * squares[:, _CORRECTED_POWERS:].sum(axis=1)
    constant, cubic, *first = np.linalg.lstsq(basis, rest)[0].tolist()
    return constant, cubic, (*first, *[-math.log(2)] * (_MOST_SQUARINGS - _CORRECTED_POWERS))


class _LogSeries(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, complement: Tensor) -> Tensor:
        _, cubic, coefficients = _series()
        flat, power = weights.flatten(), complement
        ctx.weights, ctx.powers = weights, []
        total = complement.new_zeros(len(complement))
        for k, coefficient in enumerate(coefficients):
            total.addmv_(power.flatten(1), flat, alpha=coefficient)
            if k == 1:
                total.addmv_(torch.bmm(power, complement).flatten(1), flat, alpha=cubic)
            if ctx.needs_input_grad[1]:
                ctx.powers.append(power)
            # The trace bounds the eigenvalues, whose square is all that later terms would add.
            if k >= _CORRECTED_POWERS and power.diagonal(0, 1, 2).sum(1).max() < 1e-3:
                break
            power = torch.bmm(power, power)
        return total

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        _, cubic, coefficients = _series()
        weights, (complement, *_) = ctx.weights, ctx.powers
        slope = (coefficients[len(ctx.powers) - 1] * weights).expand_as(complement)
        for k in reversed(range(len(ctx.powers) - 1)):
            half = torch.baddbmm(weights, slope, ctx.powers[k], beta=coefficients[k] / 2)
            if k == 1:  # y³ is y² · y, so it feeds both factors
                half += cubic / 2 * weights @ complement
            elif k == 0:
                half += cubic / 2 * weights @ ctx.powers[1]
            slope = half + half.mT
        return None, gradients[0][:, None, None] * slope


def largest_eigenvalue(matrices: Tensor) -> Tensor:
    """Of positive semi-definite (..., n, n), to within 1e-4 of itself even at equal eigenvalues.

    A high power, scaled to unit trace, is the projector on the top eigenvector, which is also
    the eigenvalue's gradient.
    """
    flat = matrices.flatten(0, -3)
    with torch.no_grad():
        power = _to_the_64th(flat)
        is_mixed = torch.linalg.matrix_norm(power) < 1 - 1e-4  # few are, so the others stop here
        power[is_mixed] = _to_the_64th(power[is_mixed])
    return (flat * power).sum((1, 2)).reshape(matrices.shape[:-2])


def _to_the_64th(matrices: Tensor) -> Tensor:
    """Scaled to unit trace."""
    tiny = torch.finfo(matrices.dtype).tiny ** 0.5
    power = matrices / (matrices.diagonal(0, 1, 2).sum(1) + tiny)[:, None, None]
    for _ in range(2):
        for _ in range(3):
            power = torch.bmm(power, power)
        power /= (power.diagonal(0, 1, 2).sum(1) + tiny)[:, None, None]
    return power
