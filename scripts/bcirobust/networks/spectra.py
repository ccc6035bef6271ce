"""Long filters for many signals, as products of spectra."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F


def fft_size(least: int) -> int:
    """The shortest even length above `least` that is a small factor times a power of two."""
    return min(factor << (least // factor).bit_length() for factor in (2, 6, 10, 18))


def filtered(spectra: Tensor, taps: Tensor, start: int, time: int) -> Tensor:
    """From spectra (batch, maps, bins) and each map's taps to signals (time, batch, maps).

    These are the samples from `start` on of the whole convolution.
    """
    responses = torch.fft.rfft(taps, 2 * (spectra.shape[-1] - 1), norm="forward")
    return _Filtered.apply(spectra, responses, start, start + time)


class _Filtered(torch.autograd.Function):
    """torch's own gradient would take several more passes over the signals."""

    generate_vmap_rule = True

    @staticmethod
    def forward(spectra: Tensor, responses: Tensor, start: int, end: int) -> Tensor:
        by_trial = _transposed(torch.fft.irfft(spectra * responses, norm="forward"))
        return by_trial[:, start:end].transpose(0, 1).contiguous()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, Tensor, int, int], output: Tensor) -> None:
        spectra, responses, ctx.start, ctx.end = inputs
        ctx.save_for_backward(spectra, responses)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        (spectra, responses), (gradient,) = ctx.saved_tensors, gradients
        batch, n_maps, n_bins = spectra.shape
        rows = gradient.new_empty(batch * n_maps, 2 * (n_bins - 1))
        rows[:, : ctx.start], rows[:, ctx.end :] = 0, 0
        rows[:, ctx.start : ctx.end] = _transposed(gradient.reshape(1, len(gradient), -1))[0]
        slopes = torch.fft.rfft(rows).view_as(spectra)
        # Each bin but the outer two also stands for its negative frequency.
        counts = F.pad(gradient.new_full((n_bins - 2,), 2), (1, 1), value=1)
        by_spectra = slopes * (counts * responses.conj())
        products = slopes.conj_physical_().mul_(spectra)  # in place, so this comes last
        by_responses = counts * products.sum(0).conj()
        return by_spectra, by_responses, None, None


def _transposed(matrices: Tensor) -> Tensor:
    """`matrices.mT.contiguous()`, three times as fast: a shuffle deals out its groups in turn."""
    n_matrices, n_rows, n_columns = matrices.shape
    pixels = matrices.reshape(n_matrices, 1, 1, -1).permute(0, 3, 1, 2)
    return F.channel_shuffle(pixels, n_rows).view(n_matrices, n_columns, n_rows)
