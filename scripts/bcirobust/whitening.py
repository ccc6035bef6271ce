"""Covariances of less than full rank, as an average reference or a repaired channel leaves them."""

from typing import Any

import numpy as np

from bcirobust.arrays import BoolArray, FloatArray

RANK_TOLERANCE = 1e-8
"""A direction with less than this share of the largest variance holds only rounding."""


def principal_axes(covariances: FloatArray) -> tuple[FloatArray, FloatArray, BoolArray]:
    """Of (..., n, n): rising variances, their axes as columns, and which lie within the rank."""
    variances, axes = np.linalg.eigh(covariances)
    return variances, axes, variances > RANK_TOLERANCE * variances[..., -1:]


def whitener(covariances: FloatArray) -> FloatArray:
    """The symmetric inverse square root within the rank, and zero outside it."""
    variances, axes, within_rank = principal_axes(covariances)
    gains = within_rank / np.sqrt(np.where(within_rank, variances, 1))
    return (axes * gains[..., None, :]) @ axes.mT


def floored(covariances: Any, floor: float) -> Any:
    """With this share of the mean variance added in every direction, for arrays and tensors.

    Whitening would otherwise raise the quietest directions, which hold only noise or a template, to
    the size of the brain's rhythms.
    """
    n_channels = covariances.shape[-1]
    raised, diagonal = covariances * 1, range(n_channels)
    variances = covariances[..., diagonal, diagonal]
    raised[..., diagonal, diagonal] += floor * variances.mean(-1)[..., None]
    return raised
