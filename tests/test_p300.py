from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.fft import dct
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier

import peers
from bcirobust.perturbations import paper_p300
from bcirobust.speller.p300 import eegnet
from bcirobust.speller.p300.lda import Lda
from bcirobust.speller.p300.riemann import XdawnRiemann
from bcirobust.speller.p300.speller import P300Speller, flash_aucs
from support import (
    craft,
    p300_trials,
    prepared,
    settings_of,
    simulated,
    spellers,
    user_score,
)


def epochs_of(trials):
    return np.concatenate([trials.epochs(trial) for trial in range(len(trials))])


def test_riemann_logits_equal_pyriemanns():
    train, test, _ = prepared(simulated("p300", n_channels=24, n_trials=9, n_repeats=5))
    theirs = peers.riemann_pipeline(train, 8).decision_function(epochs_of(test).astype(float))
    np.testing.assert_allclose(
        XdawnRiemann.fit(train)(torch.tensor(epochs_of(test))), theirs, atol=5e-4
    )


def cosine_features(trials):
    return dct(epochs_of(trials).astype(float), norm="ortho")[..., :19].reshape(
        trials.onsets.size, -1
    )


def test_lda_equals_scikit_learns():
    train, test = p300_trials()
    features, is_target = cosine_features(train), train.is_target.ravel()
    residuals = [
        features[members] - features[members].mean(0) for members in (is_target, ~is_target)
    ]
    theirs = LinearDiscriminantAnalysis(
        "lsqr", shrinkage=ledoit_wolf_shrinkage(np.vstack(residuals))
    )
    logits = theirs.fit(features, is_target).decision_function(cosine_features(test))
    np.testing.assert_allclose(Lda.fit(train)(torch.tensor(epochs_of(test))), logits, atol=1e-3)


def test_ridge_lda_agrees_with_ridge_regression():
    train, test = p300_trials()
    features = cosine_features(train)
    theirs = RidgeClassifier(alpha=3 * len(features) * features.var(axis=0).mean()).fit(
        features, train.is_target.ravel()
    )
    ours = Lda.with_ridge(train, 3)(torch.tensor(epochs_of(test)))
    assert np.corrcoef(ours, theirs.decision_function(cosine_features(test)))[0, 1] > 0.999


def test_the_folded_eegnet_equals_the_stock_module():
    train, test = p300_trials()
    stock, epochs = eegnet.train(train, seed=0), torch.tensor(test.epochs(0))
    torch.testing.assert_close(
        eegnet.EegNet.from_stock(stock)(epochs),
        stock(epochs).diff()[:, 0].detach(),
        atol=1e-4,
        rtol=0,
    )


@pytest.mark.parametrize(
    "victim", ["xdawn_riemann", "ridge_riemann", "lda", "ridge_lda", "eegnet", "robust_eegnet"]
)
def test_every_victim_decodes_and_survives_storage(victim, tmp_path):
    _, test = spellers("p300", victim)
    torch.save(test.victim.stored(), tmp_path / "victim.pt")
    restored = type(test.victim).restore(torch.load(tmp_path / "victim.pt", weights_only=True))
    assert (
        flash_aucs(restored, test.trials).mean()
        == flash_aucs(test.victim, test.trials).mean()
        > 0.7
    )
    assert user_score(test) >= 0.4


def retimed(trials, intervals):
    onsets = np.cumsum(np.resize(intervals, trials.onsets.shape), axis=1)
    return replace(
        trials,
        onsets=onsets - onsets[:, :1],
        signals=trials.signals[..., : np.ptp(onsets, axis=1).max() + 144],
    )


@pytest.mark.parametrize(
    ("intervals", "length", "delay"),
    [
        ([42], 84, 0),
        ([20], 40, 0),
        ([20], 144, 13),
        ([42, 37, 41, 30, 42], 200, 48),
        ([42], 10, 150),
    ],
    ids=["Wadsworth", "Guger", "long and late", "jittered", "misses its epoch"],
)
def test_batched_evaluation_equals_the_plain_loop(intervals, length, delay):
    _, speller = spellers("p300", "xdawn_riemann")
    trials = replace(retimed(speller.trials.take(slice(1)), intervals), repeats=(2, 5))
    speller = P300Speller(speller.victim, trials)
    template = 0.3 * np.random.default_rng(0).normal(size=(8, length)).astype(np.float32)
    logits = speller.flash_logits(torch.tensor(template), speller.everyone, delay)
    outcomes = speller.attacked(torch.tensor(template)[None], delay)
    for attacker in range(36):
        plain = speller.victim(
            torch.tensor(peers.attacked_epochs(trials, 0, template, attacker, delay)).float()
        )
        torch.testing.assert_close(logits[0, attacker], plain, atol=2e-4, rtol=0)
        for outcome in outcomes:
            n_flashes = 12 * outcome.repeats
            votes = peers.character_votes(trials, 0, plain[:n_flashes].sigmoid().numpy())
            ours = speller.votes(plain[:n_flashes], trials.codes[0, :n_flashes])
            np.testing.assert_allclose(ours, votes, atol=1e-5)
            assert votes[outcome.typed[0, attacker]] > votes.max() - 5e-5
            end = trials.onsets[0, n_flashes - 1] + 144
            added, signal = (
                peers.perturbation(trials, 0, template, attacker, delay)[:, :end],
                trials.signals[0, :, :end],
            )
            spr = [
                10 * np.log10((part**2).sum() / (added**2).sum())
                for part in (signal, signal[:, added.any(axis=0)])
            ]
            assert [
                outcome.trial_spr_db[0, attacker],
                outcome.period_spr_db[0, attacker],
            ] == pytest.approx(spr, abs=1e-3)


def test_a_budget_holds_for_the_placed_template_with_its_overlaps():
    crafting, _ = spellers("p300", "lda")
    templates = crafting.scaled(torch.ones(1, 8, 100), 20)
    trials = crafting.trials
    added = [
        (peers.perturbation(trials, t, templates[0].numpy(), a) ** 2).sum()
        for t in range(len(trials))
        for a in range(36)
    ]
    assert 10 * np.log10(
        np.median((trials.signals**2).sum(axis=(1, 2))) / np.mean(added)
    ) == pytest.approx(20, abs=0.01)


def test_the_papers_template_has_norm_epsilon_in_each_channel_and_points_to_target():
    crafting, _ = spellers("p300", "xdawn_riemann")
    (template,) = craft(
        crafting, paper_p300.budget(crafting, settings_of(crafting, epsilon=0.5)), "paper"
    )
    assert template.shape == (8, 84)
    torch.testing.assert_close(template.norm(dim=1), torch.full((8,), 0.5))
    epochs = torch.tensor(crafting.trials.epochs(0))
    assert (
        crafting.victim(epochs + torch.nn.functional.pad(template, (0, 60)))
        - crafting.victim(epochs)
    ).mean() > 0


def test_the_victims_gradient_matches_finite_differences():
    victim = spellers("p300", "xdawn_riemann")[0].victim.to(torch.float64)
    epoch = torch.tensor(p300_trials()[1].epochs(0)[:1], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(victim, epoch, atol=1e-5)
