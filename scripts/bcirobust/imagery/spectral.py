"""Functions of symmetric matrices, whose gradients stay finite where eigenvalues are equal.

Autograd through `eigh` divides by the gaps between them. Here the gradient comes from the
function's divided differences (Daleckii and Krein).
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from bcirobust.whitening import RANK_TOLERANCE

Spectral = Callable[[Tensor], tuple[Tensor, Tensor]]
"""From eigenvalues (..., n) to the function's values and its divided differences (..., n, n)."""


def logarithm(matrices: Tensor) -> Tensor:
    return _Function.apply(matrices, _log)


def inverse_root(matrices: Tensor) -> Tensor:
    """As `whitening.whitener`."""
    return _Function.apply(matrices, _inverse_root)


def _log(values: Tensor) -> tuple[Tensor, Tensor]:
    rise = values[..., :, None] / values[..., None, :] - 1
    return values.log(), torch.where(rise == 0, 1, rise.log1p() / rise) / values[..., None, :]


def _inverse_root(values: Tensor) -> tuple[Tensor, Tensor]:
    gains = torch.where(values > RANK_TOLERANCE * values[..., -1:], values.rsqrt(), 0)
    first, second = gains[..., :, None], gains[..., None, :]
    return gains, (-((first * second) ** 2) / (first + second)).nan_to_num()


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrices: Tensor, function: Spectral) -> Tensor:
        eigenvalues, ctx.axes = torch.linalg.eigh(matrices)
        values, ctx.differences = function(eigenvalues)
        return (ctx.axes * values[..., None, :]) @ ctx.axes.mT

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        rotated = ctx.axes.mT @ gradients[0] @ ctx.axes
        return ctx.axes @ (ctx.differences * (rotated + rotated.mT) / 2) @ ctx.axes.mT, None
