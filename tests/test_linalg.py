import pytest
import torch

from bcirobust.speller.linalg import largest_eigenvalue, log_inner_product

SPECTRA = {
    "wide": torch.logspace(-2, 2.7, 8),
    "identity": torch.ones(8),
    "equal pairs": torch.tensor([0.1, 0.1, 1, 1, 3, 3, 9, 9]),
    "one direction": torch.tensor([1e-3] * 7 + [50]),
}


def with_spectrum(spectrum):
    torch.manual_seed(0)
    axes = torch.linalg.qr(torch.randn(3, 8, 8, dtype=torch.float64)).Q
    weights = torch.randn(8, 8, dtype=torch.float64) / 4
    return axes, axes * spectrum.double() @ axes.mT, weights + weights.T


@pytest.mark.parametrize("name", SPECTRA)
def test_the_logarithm_equals_the_eigendecompositions(name):
    axes, matrices, weights = with_spectrum(SPECTRA[name])
    expected = (weights * (axes * SPECTRA[name].double().log() @ axes.mT)).sum((1, 2))
    torch.testing.assert_close(log_inner_product(weights, matrices), expected, atol=5e-5, rtol=0)


@pytest.mark.parametrize("name", SPECTRA)
def test_the_logarithms_gradient_matches_finite_differences(name):
    _, matrices, weights = with_spectrum(SPECTRA[name])
    assert torch.autograd.gradcheck(
        lambda m: log_inner_product(weights, (m + m.mT) / 2),
        matrices.requires_grad_(),
        atol=1e-3,
        rtol=1e-3,
    )


def test_the_gradient_at_the_identity_is_the_weights():
    _, _, weights = with_spectrum(SPECTRA["identity"])
    identity = torch.eye(8, dtype=torch.float64)[None].requires_grad_()
    (gradient,) = torch.autograd.grad(log_inner_product(weights, identity), identity)
    torch.testing.assert_close(gradient[0], weights, atol=1e-4, rtol=0)


@pytest.mark.parametrize("gap", [0, 1e-5, 1e-4, 3e-4, 1e-3, 0.1])
def test_the_largest_eigenvalue_is_found_however_close_the_next_is(gap):
    _, matrices, _ = with_spectrum(torch.tensor([1, 1 - gap, 0.5, 0.4, 0.3, 0.1, 0, 0]))
    matrices = matrices.float().requires_grad_()
    largest = largest_eigenvalue(matrices)
    torch.testing.assert_close(largest, torch.ones(3), atol=1e-4, rtol=0)
    (gradient,) = torch.autograd.grad(largest.sum(), matrices)
    torch.testing.assert_close(gradient.diagonal(0, 1, 2).sum(1), torch.ones(3))


def test_a_zero_matrix_has_eigenvalue_zero():
    assert largest_eigenvalue(torch.zeros(2, 9, 9)).tolist() == [0, 0]
