from dataclasses import replace

import numpy as np
import pytest
import scipy
import torch

import peers
from bcirobust.errors import InputError
from bcirobust.perturbations import paper_ssvep
from bcirobust.speller.ssvep.cca import Cca, references
from bcirobust.speller.ssvep.trca import EnsembleTrca
from bcirobust.speller.victim import on_sums
from support import spellers, ssvep_trials, user_score


def filtered(trials, added=0):
    return peers.butterworth(trials.windows.astype(float) + added, trials.band, trials.rate)


def sub_bands(trials, windows):
    """Chen's filter bank for frequencies from 8 Hz, with its weights."""
    weights = np.arange(1, 6) ** -1.25 + 0.25
    return [
        peers.butterworth(windows, (8 * n - 2, 90), trials.rate) for n in range(1, 6)
    ], weights / weights.sum()


@pytest.mark.parametrize("delay", [0, 30])
def test_batched_correlations_equal_a_plain_loop_of_qr_cca(delay):
    _, test = spellers("ssvep", "cca")
    templates = 0.2 * np.random.default_rng(0).normal(size=test.blank().shape).astype(np.float32)
    scores = test.scores(torch.tensor(templates), delay)
    factored = [peers.orthonormal(reference) for reference in peers.sine_references(test.trials)]
    for attacker, template in enumerate(templates):
        late = np.pad(template, ((0, 0), (delay, 0)))[:, :312]
        plain = [
            [peers.qr_correlation(window, q) for q in factored]
            for window in filtered(test.trials, late)
        ]
        np.testing.assert_allclose(scores[:, attacker], plain, atol=1e-4)


class Tilted(Cca):
    def decide(self, encoded):
        return super().decide(encoded) * torch.arange(self.n_characters)


@pytest.mark.parametrize("victim", ["fbcca", "ridge_cca", Tilted])
def test_an_attack_is_crafted_on_the_scores_that_the_victim_decides_by(victim):
    crafting, _ = spellers("ssvep", "cca" if victim is Tilted else victim)
    fitted = Tilted.fit(crafting.trials) if victim is Tilted else crafting.victim
    windows, templates = crafting.encoded[:3], 0.3 * crafting.encoded[1:].flip(2)
    torch.testing.assert_close(
        fitted.decide_sums(windows, templates),
        on_sums(fitted.decide, windows, templates),
        atol=1e-4,
        rtol=0,
    )


def test_correlations_equal_scikit_learns():
    _, test = spellers("ssvep", "cca")
    window = filtered(test.trials)[0]
    theirs = [
        peers.sklearn_correlation(window, r, tol=1e-12, max_iter=20_000)
        for r in peers.sine_references(test.trials)
    ]
    np.testing.assert_allclose(test.victim(test.filtered)[0], theirs, atol=1e-4)


def test_ridge_cca_equals_equation_3_with_a_loaded_diagonal():
    _, test = spellers("ssvep", "cca")
    x = filtered(test.trials)[0]
    x -= x.mean(axis=1, keepdims=True)
    loaded = x @ x.T + 0.1 * (x**2).sum() / len(x) * np.eye(len(x))
    products = [
        x @ peers.orthonormal(reference) for reference in peers.sine_references(test.trials)
    ]
    theirs = [np.sqrt(scipy.linalg.eigvalsh(p @ p.T, loaded)[-1]) for p in products]
    np.testing.assert_allclose(
        replace(test.victim, strength=0.1)(test.filtered)[0], theirs, atol=1e-4
    )


def test_fbcca_equals_the_weighted_squares_of_sub_band_correlations():
    _, test = spellers("ssvep", "fbcca")
    bands, weights = sub_bands(test.trials, filtered(test.trials)[0])
    factored = [peers.orthonormal(reference) for reference in peers.sine_references(test.trials)]
    theirs = (
        weights
        @ np.array([[peers.qr_correlation(band, q) for q in factored] for band in bands]) ** 2
    )
    np.testing.assert_allclose(test.victim(test.filtered)[0] ** 2, theirs, atol=1e-4)


def test_etrca_equals_the_textbook_ensemble():
    crafting, test = spellers("ssvep", "etrca")
    training, weights = sub_bands(crafting.trials, filtered(crafting.trials))
    theirs = 0
    for signals, new, weight in zip(
        training, sub_bands(test.trials, filtered(test.trials)[0])[0], weights, strict=True
    ):
        signals, new = (s - s.mean(axis=-1, keepdims=True) for s in (signals, new))
        pairs = [signals[crafting.trials.labels == label] for label in range(6)]
        ensemble = np.array(
            [scipy.linalg.eigh(a @ b.T + b @ a.T, a @ a.T + b @ b.T)[1][:, -1] for a, b in pairs]
        )
        theirs += weight * np.array(
            [
                np.corrcoef((ensemble @ new).ravel(), (ensemble @ p.mean(axis=0)).ravel())[0, 1]
                for p in pairs
            ]
        )
    np.testing.assert_allclose(test.victim(test.filtered)[0], theirs, atol=1e-4)


def test_tdca_equals_the_papers_equations():
    crafting, test = spellers("ssvep", "tdca")
    training, weights = sub_bands(crafting.trials, filtered(crafting.trials))
    waves = [r - r.mean(axis=0) for r in peers.sine_references(test.trials)]
    projectors, labels = [y @ np.linalg.pinv(y) for y in waves], crafting.trials.labels

    def augmented(signal, label):
        delayed = np.vstack([np.pad(signal[:, d:], ((0, 0), (0, d))) for d in range(6)])
        delayed -= delayed.mean(axis=1, keepdims=True)
        return np.hstack([delayed, delayed @ projectors[label]])

    theirs, news = 0, sub_bands(test.trials, filtered(test.trials)[0])[0]
    for signals, new, weight in zip(training, news, weights, strict=True):
        each = np.array([augmented(x, label) for x, label in zip(signals, labels, strict=True)])
        means = np.array([each[labels == label].mean(axis=0) for label in range(6)])
        between, inside = np.hstack(means - each.mean(axis=0)), np.hstack(each - means[labels])
        scatter = inside @ inside.T + 0.01 * (inside**2).sum(axis=1).mean() * np.eye(len(inside))
        filters = scipy.linalg.eigh(between @ between.T, scatter)[1][:, -8:].T
        pairs = [(filters @ augmented(new, k), filters @ means[k]) for k in range(6)]
        theirs += weight * np.array([np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in pairs])
    np.testing.assert_allclose(test.victim(test.filtered)[0], theirs, atol=1e-3)


def test_etrca_says_that_it_needs_two_blocks():
    with pytest.raises(InputError, match="calibration_blocks"):
        EnsembleTrca.fit(ssvep_trials()[0].take(slice(6)))


@pytest.mark.parametrize("victim", ["cca", "ridge_cca", "fbcca", "etrca", "tdca"])
def test_every_victim_decodes(victim):
    assert user_score(spellers("ssvep", victim)[1]) > 0.5


def test_the_correlations_gradient_matches_finite_differences():
    _, test = spellers("ssvep", "cca")
    window = test.filtered[:1].double().requires_grad_()
    assert torch.autograd.gradcheck(
        test.victim.to(torch.float64), window, atol=1e-6, fast_mode=True
    )


def test_the_papers_objective_is_the_trace_of_equation_3():
    crafting, _ = spellers("ssvep", "cca")
    signals, templates = (
        crafting.filtered[:2].double(),
        0.1 * torch.randn(6, 9, 312, dtype=torch.float64),
    )
    ours = paper_ssvep.trace(signals, templates, torch.tensor(references(crafting.trials, 5)))
    x, y = (signals[1] + templates[4]).numpy(), peers.sine_references(crafting.trials)[4].T
    y -= y.mean(axis=1, keepdims=True)
    assert ours[4, 1] == pytest.approx(
        np.trace(np.linalg.inv(x @ x.T) @ x @ y.T @ np.linalg.inv(y @ y.T) @ y @ x.T)
    )


def test_noise_baselines_have_the_budgets_energy():
    crafting, _ = spellers("ssvep", "cca")
    for name, (outcome,) in crafting.noise_controls(crafting, 25, 3, np.random.default_rng(0)):
        assert outcome.typed.shape == (12, 3), name
        assert 10 * np.log10(np.median(10 ** (outcome.trial_spr_db / 10))) == pytest.approx(
            25, abs=0.01
        )
