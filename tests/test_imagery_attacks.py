"""Templates against motor-imagery decoders."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from mne.decoding import CSP
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

import bcirobust as br
from bcirobust.imagery import spectral, stand_ins
from bcirobust.imagery.facing import ImageryFacing
from bcirobust.perturbations.descent import Descent
from bcirobust.reporting.report import imagery as report
from bcirobust.whitening import whitener
from known import fold, imagery_tables

BRIEF = {"recipe_settings": {"tuned": {"min_steps": 120, "epochs_within": 1}}}
BUDGETS = {"budgets_db": [0, 8, 16, 24, 32, 40, 60], "steps": 20}


@cache
def trials():
    options = {"n_channels": 9, "n_trials": 160, "n_classes": 2}
    return br.prepare(source="simulated", paradigm="imagery", subjects=[1], **options)


@cache
def fitted(model, recipe="tuned"):
    return br.fit(model, trials()[0], recipe=recipe, **BRIEF)


def csp():
    return make_pipeline(CSP(4), LinearDiscriminantAnalysis())


@pytest.mark.parametrize("model", ["eegnet", "tangent", "fbcsp", "ensemble", csp])
def test_a_strong_template_takes_over_and_a_faint_one_does_not(model):
    curve = br.attack(fitted(model), *trials(), **BUDGETS)
    assert curve.takeover.iloc[0] > 0.9 > 0.1 > curve.takeover.iloc[-1]
    assert curve.clean_score[0] == pytest.approx(br.score(fitted(model), trials()[1]).accuracy[0])
    assert set(curve.access) == {"scores" if model is csp else "gradients"}
    assert (curve.n_queries > 0).all() == (model is csp)
    assert np.diff(20 * np.log10(curve.template_rms_uv)) == pytest.approx(
        -np.diff(curve.trial_spr_db), abs=0.01
    )


@pytest.mark.parametrize("has_start", [True, False])
def test_queries_come_close_to_gradients(has_start, monkeypatch):
    if not has_start:
        monkeypatch.setattr(stand_ins, "starters", lambda _: [])
    decoder, budgets = fitted("tangent"), {"budgets_db": list(range(8, 33, 4))}
    hidden = replace(decoder, kind="outside", classifier=Hidden(decoder.classifier))
    open_, closed = (br.robustness(d, *trials(), **budgets).iloc[0] for d in (decoder, hidden))
    assert closed.access == "scores"
    assert closed.spr_at_50_db > open_.spr_at_50_db - 3


class Hidden:
    def __init__(self, classifier):
        self.logits = self.scores = lambda signals: classifier.logits(signals).detach()
        self.decisions = classifier.decisions


@pytest.mark.parametrize("recipe", ["tuned", "no_alignment", "thesis"])
def test_scores_are_those_of_a_recording_that_holds_the_template(recipe):
    decoder, test = fitted("fbcsp", recipe), trials()[1]
    facing = ImageryFacing(decoder, [test])
    waves = [
        np.sin(2 * np.pi * 11 * np.arange(4 * r) / r) * np.hanning(4 * r)
        for r in (250, round(decoder.front_end.rate))
    ]
    pattern = 12.0 * (np.array(test.channels) == "C3")
    in_its_order = 12.0 * (np.array(decoder.front_end.channels) == "C3")

    def added(_, signal):
        signal[:, -1000:] += np.outer(pattern, waves[0])
        return signal

    (outcome,) = facing.attacked(facing.tensor(np.outer(in_its_order, waves[1]))[None])
    recorded = decoder.predict(test.changed(added)).predicted
    assert (test.named(outcome.typed[:, 0]) == recorded).mean() > 0.97
    assert (recorded != decoder.predict(test).predicted).mean() > 0.05


def test_a_louder_person_meets_louder_templates_at_the_same_spr():
    train, test = trials()
    usual, loud = (
        br.attack(
            fitted("tangent"), train, replace(test, signals=gain * test.signals), budgets_db=[22]
        )
        for gain in (1, 8)
    )
    assert 0.1 < loud.takeover[0] == usual.takeover[0] < 0.9
    assert loud.template_rms_uv[0] == pytest.approx(8 * usual.template_rms_uv[0])


def test_a_template_is_in_the_band_at_its_budget_and_its_size_is_in_microvolts():
    train = trials()[0]
    in_volts = replace(train, signals=1e-6 * train.signals, unit="V")
    sizes = []
    for own in (train, in_volts):
        facing = ImageryFacing(fitted("tangent"), [own])
        templates = Descent(3, 0, None).against(facing, 20)
        sizes.append(facing.microvolts(templates))
    power = np.abs(np.fft.rfft(templates)) ** 2
    assert power[..., 16:153].sum() > 0.9999 * power.sum()
    assert sizes == pytest.approx([float(facing.windows.std()) / 10] * 2, rel=0.05)


@pytest.mark.parametrize("function", [spectral.logarithm, spectral.inverse_root])
def test_matrix_functions_have_right_gradients_even_at_equal_eigenvalues(function):
    for root in (torch.eye(3), torch.randn(3, 5, generator=torch.Generator().manual_seed(0))):
        assert torch.autograd.gradcheck(lambda x: function(x @ x.T), root.double().requires_grad_())


def test_the_inverse_root_stays_within_the_rank_as_the_alignment_does():
    root = torch.randn(4, 2, dtype=torch.float64)
    assert spectral.inverse_root(root @ root.T).numpy() == pytest.approx(
        whitener((root @ root.T).numpy())
    )


@pytest.mark.parametrize(
    ("accuracy", "words"),
    [
        (
            0.9,
            "(tuned, loso), a fixed template takes over half of the trials at a trial SPR of 25.0",
        ),
        (0.5, "is at chance for the attacked subjects, so templates get no figure."),
    ],
)
def test_the_report_gives_the_crossing_and_says_whose_it_is(accuracy, words):
    folds = [fold("loso", accuracy, subject) for subject in "123"]
    facts = {"template_rms_uv": 1.0, "access": "gradients", "n_queries": 0, "margin_works": True}
    rows = pd.concat(
        own.assign(trial_spr_db=float(budget), takeover=share, is_right=own.label == own.predicted)
        for own in folds[::2]
        for budget, share in ((22, 1), (24, 0.75), (26, 0.25))
    ).assign(user_score=0.5, attacker_score=0.5, **facts)
    tables = imagery_tables(*folds, curve_trials=rows)
    findings = " ".join(report.findings(tables))
    assert words in findings
    assert ("That is for subjects 1, 3." in findings) == (accuracy > 0.5)
