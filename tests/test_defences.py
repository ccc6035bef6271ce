"""Defences and detectors against what they promise."""

import numpy as np
import pytest

import bcirobust as br
from bcirobust.evaluation.detectors.detector import conformal_threshold
from bcirobust.reporting.report import spellers as report
from bcirobust.speller.strength import supported_strength
from known import facing, falling, speller_tables
from support import detector_of

JFPM = (1, 3, 4, 6, 8, 9)


@pytest.mark.parametrize(
    ("slope", "noise", "n", "strength"),
    [(0.004, 1e-3, 12, 3), (0.03, 1e-3, 12, 0), (0, 0.2, 12, 2), (0.03, 0.2, 12, 2), (0, 0, 2, 2)],
    ids=["clearly cheap", "clearly dear", "cheap but noisy", "dear but noisy", "two alike"],
)
def test_a_strength_leaves_its_default_only_on_clear_evidence(slope, noise, n, strength):
    def losses(own):
        return slope * own + noise * np.resize([-1, 1], n)

    assert supported_strength((0, 1, 2, 3, 5), 2, losses, cost=0.02) == strength


@pytest.mark.parametrize(("n", "rate"), [(19, 0.05), (30, 0.05), (75, 0.05), (25, 0.2), (9, 0.1)])
def test_a_new_window_passes_the_threshold_at_most_at_the_rate_asked(n, rate):
    ranks = np.arange(n + 1.0)  # each of which the new window is as likely to take
    alarms = [new > conformal_threshold(np.delete(ranks, int(new)), n, rate) for new in ranks]
    assert rate - 1 / (n + 1) < np.mean(alarms) <= rate


def test_too_few_windows_for_the_rate_are_reported():
    assert conformal_threshold(np.arange(40.0), 10, 0.05) == 39
    few, enough = (" ".join(report.findings(speller_tables(facing(n_windows=n)))) for n in (9, 19))
    assert "9 calibration windows are too few for 5 % false alarms: they can only keep those" in few
    assert "too few" not in enough


def test_the_background_and_the_ridge_are_reported_apart():
    defended = facing("ridge_cca", attacks={"margin": falling(15)}, clean=0.85, unridged=0.95)
    words = " ".join(report.findings(speller_tables(facing(clean=0.8), defended)))
    assert "+5.0 points, of which +15.0 come from subtracting the background and -10.0" in words


def test_jitter_is_scored_over_the_delays_that_it_covers():
    sizes = {"n_channels": 6, "n_trials": 12, "n_repeats": 4, "repeats": [4]}
    train, test = br.prepare(source="simulated", paradigm="p300", subjects=[1], **sizes)
    row = br.attack(br.fit("lda", train), train, test, attacks=["jitter"], budgets_db=[8], steps=40)
    assert row.longest_delay_ms[0] == 87.5
    assert row.takeover[0] > 0.8


def at_half(victim, train, test, budgets):
    decoder = br.fit(victim, train)
    return br.robustness(
        decoder, train, test, attacks=["margin"], budgets_db=budgets, steps=40
    ).iloc[-1]


@pytest.mark.parametrize("subject", JFPM)
def test_ridge_cca_adds_energy_at_little_cost_for_every_jfpm_subject(recordings, subject):
    trials = br.prepare(recordings / f"jfpm/s{subject}-epo.fif", paradigm="ssvep")
    plain, ridged = (at_half(v, *trials, list(range(14, 33, 3))) for v in ("cca", "ridge_cca"))
    assert plain.spr_at_50_db - ridged.spr_at_50_db >= 3
    assert plain.clean_score - ridged.clean_score <= 0.05


@pytest.mark.parametrize("pair", [("lda", "ridge_lda"), ("xdawn_riemann", "ridge_riemann")])
def test_the_p300_defences_add_energy_on_bci2_iib(recordings, pair):
    trials = br.prepare(recordings / "bci2_iib", source="bci2_iib", repeats=[15])
    plain, ridged = (at_half(victim, *trials, list(range(20, 41, 4))) for victim in pair)
    assert plain.spr_at_50_db - ridged.spr_at_50_db >= 3
    assert plain.flash_auc - ridged.flash_auc <= 0.02


@pytest.mark.parametrize("dataset", ["bnci2015_003", "jfpm"])
def test_false_alarms_on_real_test_trials_keep_to_the_rate(recordings, dataset):
    rates, n_windows = [], 0
    for subject in JFPM if dataset == "jfpm" else (6, 7, 8):
        if dataset == "jfpm":
            train, test = br.prepare(recordings / f"jfpm/s{subject}-epo.fif", paradigm="ssvep")
        else:
            train, test = br.prepare(recordings / dataset, source=dataset, subject=subject)
        decoder = br.fit("cca" if dataset == "jfpm" else "xdawn_riemann", train)
        detector, speller = detector_of(decoder.facing(train)), decoder.facing(test)
        watcher = detector.watching(speller)
        rates.append(detector.alarm_rate(watcher, speller.blank()))
        n_windows += len(detector.statistics(watcher, speller.blank()))
    assert 0 < np.mean(rates) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / n_windows)
