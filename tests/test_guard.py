"""The guard, and what `stress` reports with and without it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pyriemann.classification import MDM
from pyriemann.estimation import Covariances
from sklearn.pipeline import make_pipeline

import bcirobust as br
from bcirobust.evaluation.stress import electrode_scores
from bcirobust.perturbations import faults
from bcirobust.perturbations.faults import FAULTS
from bcirobust.reporting.report.faults import findings
from bcirobust.reporting.tables.faults import summarise
from bcirobust.speller.ssvep.cca import Cca
from planted import cued
from support import simulated_raw
from test_faults import LOTS, trials


@cache
def guarded(paradigm, name):
    return br.fit(name, trials(paradigm)[0], guard=True)


@pytest.mark.parametrize("name", FAULTS)
@pytest.mark.parametrize(
    ("paradigm", "decoder"), [("p300", "xdawn_riemann"), ("ssvep", "cca"), ("imagery", "tangent")]
)
def test_no_fault_or_guard_lets_a_later_trial_change_what_the_decoder_gets(paradigm, decoder, name):
    test = trials(paradigm)[1].take(slice(5))
    loud = test.changed(lambda trial, signal: signal * (30 if trial >= 3 else 1))
    first, second = (
        guarded(paradigm, decoder).inputs(FAULTS[name].apply(own, FAULTS[name].sizes[2], LOTS))[0]
        for own in (test, loud)
    )
    earlier = len(first) * 3 // 5
    np.testing.assert_array_equal(first[:earlier], second[:earlier])
    assert not np.array_equal(first[earlier:], second[earlier:])


@pytest.mark.parametrize("name", ["flat", "loose"])
def test_the_guard_repairs_the_failed_channels_and_no_others(name):
    train, test = trials("p300")
    guard, faulty = br.fit("lda", train, guard=True).guard, FAULTS[name].apply(test, 1 / 8, LOTS)
    repaired, is_failed = guard(faulty).signals, (faulty.signals != test.signals).any(axis=2)
    assert (guard(test).signals == test.signals).all()
    assert ((repaired != faulty.signals).any(axis=2) == is_failed).all()
    assert np.corrcoef(repaired[is_failed].ravel(), test.signals[is_failed].ravel())[0, 1] > 0.7


@pytest.mark.parametrize("name", ["gain", "mains", "cap_shift"])
def test_the_guard_keeps_channels_that_still_tell_something(name):
    faulty = FAULTS[name].apply(trials("ssvep")[1], FAULTS[name].sizes[2], LOTS)
    is_repaired = (guarded("ssvep", "cca").guard(faulty).signals != faulty.signals).any(axis=2)
    assert is_repaired.mean() < 0.03


def test_an_average_reference_spreads_a_loose_electrode_and_the_guard_still_finds_it():
    train, test = (
        t.changed(lambda _, signal: signal - signal.mean(axis=0)) for t in trials("p300")
    )
    faulty = FAULTS["loose"].apply(test, 1 / 8, LOTS)
    repaired = br.fit("lda", train, guard=True).guard(faulty)
    assert (faulty.is_average_referenced, repaired.is_average_referenced) == (True, True)
    before, after = (np.std(own.signals - test.signals, axis=2) for own in (faulty, repaired))
    assert before.min() > 0.2 * test.signals.std()
    assert after.mean() < 0.3 * before.mean()


def test_one_very_loud_channel_of_three_is_the_one_that_is_repaired():
    train, test = trials("p300")
    guard = br.fit("lda", train, channels=list(train.channels[:3]), guard=True).guard
    noise = np.random.default_rng(0).normal(size=test.signals.shape[2]) * test.signals.std()
    loud = test.changed(lambda _, signal: signal + 80 * np.eye(len(signal))[:, :1] * noise)
    assert np.flatnonzero((guard(loud).signals != loud.signals).any(axis=(0, 2))).tolist() == [0]


def test_a_guarded_decoder_predicts_a_recording_whose_electrode_is_really_dead():
    raw = simulated_raw("imagery", n_channels=22, n_trials=90)
    frame = guarded("imagery", "tangent").predict(raw.apply_function(lambda x: 0 * x, ["C3"]))
    assert len(frame) == 90
    assert np.mean(frame.predicted == frame.label) > 0.7


def test_people_draw_their_own_lots_and_a_small_cap_states_its_real_count():
    train, test = trials("p300")
    decoder = br.fit("lda", train)
    first, second = (
        br.stress(decoder, replace(test, subject=s), faults=["gain", "flat"]) for s in "12"
    )
    assert (first.flash_auc != second.flash_auc).all()
    assert first["size"].tolist() == [1, 3, 6, 1, 2, 4]


def test_a_victim_class_that_raises_under_a_fault_stops_there_and_no_more():
    train, test = trials("ssvep")
    table = br.stress(br.fit(Touchy, train), test, faults=["flat", "gain"])
    assert (
        table.reason.str.startswith("stops: `decide` failed with").tolist()
        == [True] * 3 + [False] * 3
    )


class Touchy(Cca):
    def decide(self, encoded):
        if encoded.std(dim=-1).min() < 1e-6:
            raise ValueError("a flat channel")
        return super().decide(encoded)


def test_a_repair_keeps_the_rank_for_a_decoder_of_covariances():
    test = trials("imagery")[1]
    repaired = guarded("imagery", "tangent").guard(faults.flat(test, 1 / 4, LOTS))
    smallest = [
        np.linalg.eigvalsh(np.cov(np.diff(t.signals[0, :, -1000:])))[0] for t in (test, repaired)
    ]
    assert smallest[1] > 0.01 * smallest[0]


def test_a_trial_with_no_signal_at_all_is_left_as_it_is():
    silent = trials("p300")[1].changed(lambda _, signal: 0 * signal)
    assert not guarded("p300", "lda").guard(silent).signals.any()


def test_the_guard_wins_back_what_a_loose_electrode_costs_and_survives_its_checkpoint(tmp_path):
    train, test = trials("p300")
    guarded("p300", "lda").save(tmp_path / "safe.pt")
    plain, safe = (
        br.stress(d, test, faults=["loose"]).iloc[1]
        for d in (br.fit("lda", train), br.load(tmp_path / "safe.pt"))
    )
    assert (
        safe.clean_flash_auc
        == plain.clean_flash_auc
        == br.score(guarded("p300", "lda"), test).flash_auc[0]
    )
    lost = plain.clean_flash_auc - plain.flash_auc
    assert lost > 0.1
    assert safe.flash_auc - plain.flash_auc > 0.6 * lost


def test_a_decoder_that_stops_on_a_flat_channel_is_reported_and_a_guard_saves_it():
    train, test = trials("imagery")
    plain, safe = (
        br.stress(
            br.fit(make_pipeline(Covariances(), MDM()), train, guard=guard), test, faults=["flat"]
        )
        for guard in (False, True)
    )
    assert plain.reason.str.startswith("stops: ").all()
    assert safe.score.notna().all()
    assert next(findings({"fault_summary": summarise(plain)})).startswith(
        "Pipeline gives no answer under flat: "
    )


def test_the_map_finds_the_one_electrode_that_a_decoder_reads():
    train, test = br.prepare(cued(hertz=(9, 13)).raw(), paradigm="ssvep", events={1: 9, 2: 13})
    decoder = br.fit("cca", train, channels=["C3"])
    table = electrode_scores([({}, decoder)], test).set_index("channel")
    assert list(table.index[table.score < table.clean_score]) == ["C3"]
