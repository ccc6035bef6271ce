"""The ceiling on what a template can do to a linear P300 decoder."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from mne.decoding import Vectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from torch.nn import Flatten, Linear, Sequential, Sigmoid

import bcirobust as br
from bcirobust.evaluation.scoring import Scored
from bcirobust.reporting.report import spellers as report
from bcirobust.speller.p300.bounds import highest_lead
from bcirobust.speller.p300.lda import Lda
from bcirobust.speller.p300.linearity import linear_form
from bcirobust.speller.p300.proof import Proof, proofs
from bcirobust.speller.p300.speller import P300Speller
from bcirobust.speller.trials import P300Trials
from known import facing, speller_tables

MATRIX = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1]], bool)
UNEVEN_GROUPS = np.array([[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [0, 1, 0, 1]], bool)


def sphere(n, dimensions, rng):
    points = rng.normal(size=(n, dimensions))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@given(st.integers(0, 999), st.integers(1, 3), st.sampled_from([0, 1e-3, 0.3, 3, 100]))
def test_no_point_of_the_ball_beats_the_bound(seed, dimensions, size):
    rng = np.random.default_rng(seed)
    weights = rng.choice([-1, -0.5, 0, 1], 6)
    starts, slopes = rng.normal(-2, 6, 6), size * rng.normal(size=(6, dimensions))
    points = sphere(20_000, dimensions, rng) * rng.uniform(0, 2, (20_000, 1)).clip(max=1)
    leads = torch.tensor(starts + points @ slopes.T).sigmoid() @ torch.tensor(weights)
    assert leads.max() <= highest_lead(*map(torch.tensor, (weights, starts, slopes))) < 7


def tiny_speller(rng, lit):
    """One channel, epochs of three samples that overlap, uneven intervals and uneven rounds."""
    codes = np.array([np.r_[rng.permutation(4), rng.permutation(4)] for _ in range(3)])
    onsets = np.cumsum(rng.integers(1, 3, codes.shape), axis=1)
    signals = rng.normal(size=(3, 1, 20)).astype(np.float32)
    shared = signals, np.arange(3), tuple("ABCD"), 2, ("Cz",), 10.0, (0.1, 5), (), np.ones(1), ""
    trials = P300Trials(*shared, onsets, codes, np.array([2, 1, 2]), lit, tuple("1234"), 3, (1, 2))
    victim = Lda(torch.tensor(rng.normal(0, 2, (1, 3)), dtype=torch.float32), -1.0)
    return P300Speller(replace(victim, linear=linear_form(victim, trials)), trials)


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([MATRIX, UNEVEN_GROUPS]), st.integers(1, 4))
def test_a_search_of_a_tiny_speller_wins_no_pair_that_is_proved_safe(seed, lit, length):
    rng = np.random.default_rng(seed)
    speller = tiny_speller(rng, lit)
    proved, n_won = proofs(speller, speller, length), 0
    for direction, spr_db in zip(sphere(100, length, rng), rng.uniform(-5, 25, 100), strict=True):
        template = speller.scaled(speller.tensor(direction)[None, None], spr_db)
        for outcome in speller.attacked(template):
            is_won = Scored("any", outcome, speller).hits["takeover"].compressed()
            assert (spr_db < proved[outcome.repeats].safe_from[is_won]).all()
            n_won += is_won.sum()
    assert n_won
    assert np.median(proved[2].safe_from) < 40


def test_the_proved_spr_is_the_first_at_which_the_ceiling_is_below_half():
    proof = Proof(np.array([10, 20, 30, np.inf]))
    assert (proof.spr_at(0.5), proof.ceiling(30), proof.ceiling(29.99)) == (30, 0.25, 0.5)
    assert np.isnan(Proof(np.array([10, np.inf])).spr_at(0.5))


@cache
def trials():
    sizes = {"n_channels": 6, "n_trials": 12, "n_repeats": 4, "repeats": [2, 4]}
    return br.prepare(source="simulated", paradigm="p300", subjects=[1], **sizes)


def curves(decoder, attacks=("paper", "margin"), **keys):
    fitted = br.fit(decoder, trials()[0], **keys)
    return br.attack(fitted, *trials(), attacks=list(attacks), budgets_db=[8, 16, 24, 44], steps=20)


@pytest.mark.parametrize(
    ("decoder", "keys"),
    [
        ("lda", {}),
        ("ridge_lda", {}),
        (make_pipeline(Vectorizer(), LogisticRegression(C=1e-3)), {"linear": True, "rate": 60}),
        (
            lambda n_chans, n_times: Sequential(Flatten(), Linear(n_chans * n_times, 1), Sigmoid()),
            {"linear": True},
        ),
    ],
    ids=["lda", "ridge_lda", "own", "probabilities"],
)
def test_no_attack_beats_the_ceiling_and_it_falls_to_nothing(decoder, keys):
    table = curves(decoder, ["paper", "margin", "evasive"], **keys)
    assert (table.takeover <= table.takeover_ceiling).all()
    assert table.takeover.max() > 0.5
    assert table.query("trial_spr_db == 44").takeover_ceiling.max() < 0.05


def test_there_is_no_proof_behind_a_guard_or_for_late_templates():
    assert curves("lda", ["paper"], guard=True).takeover_ceiling.isna().all()
    assert curves("lda", ["jitter"]).takeover_ceiling.isna().all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_decoder_that_is_wrongly_declared_linear_is_refused():
    with pytest.raises(br.DecoderError, match=r"scores are up to .* off a linear function"):
        br.fit(make_pipeline(Vectorizer(), MLPClassifier(4, max_iter=5)), trials()[0], linear=True)


def test_the_report_says_what_is_proved_and_pools_subjects_without_interpolating():
    tables = speller_tables(facing(proved=26.01), facing(subject="2", proved=31.02))
    assert tables["speller_robustness"].proved_spr_db.tolist() == [26.01, 31.02, 30]
    alone = " ".join(report.findings(speller_tables(facing(proved=26.01))))
    assert "takes over half of them if its energy lies 26.1 dB or more below" in alone
    assert speller_tables(facing(proved=24.5))["speller_robustness"].spr_at_50_db[0] == 24.25
    assert "Proved" not in " ".join(report.findings(speller_tables(facing())))


@pytest.mark.parametrize("victim", ["lda", "ridge_lda"])
def test_on_bci2_iib_the_proof_lies_close_to_the_attack(recordings, victim):
    train, test = br.prepare(recordings / "bci2_iib", source="bci2_iib", repeats=[15])
    row = br.robustness(br.fit(victim, train), train, test, attacks=["margin"]).iloc[0]
    assert 0 < row.proved_spr_db - row.spr_at_50_db < 2.5
