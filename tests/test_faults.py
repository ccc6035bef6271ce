"""Everyday faults have their stated size and place, and no trial depends on a later one."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pyriemann.classification import MDM
from pyriemann.estimation import Covariances
from sklearn.pipeline import make_pipeline

import bcirobust as br
from bcirobust.channels import positions
from bcirobust.evaluation.stress import electrode_scores
from bcirobust.filters import slow_band_pass
from bcirobust.perturbations import faults
from bcirobust.perturbations.faults import FAULTS, Lots, NotRun
from bcirobust.reporting.report.faults import findings
from bcirobust.reporting.tables.faults import summarise, typed
from bcirobust.speller.ssvep.cca import Cca
from planted import HANDS, cued
from support import simulated_raw

PARADIGMS = ("p300", "ssvep", "imagery")
LOTS = Lots(0)
SIDES = {"left_hand": "left", "right_hand": "right"}


@cache
def trials(paradigm):
    if paradigm == "imagery":
        raw = simulated_raw("imagery", n_channels=22, n_trials=90)
        return br.prepare(raw, paradigm="imagery", events=SIDES)
    sizes = {"p300": {"n_trials": 15, "n_repeats": 4}, "ssvep": {"n_classes": 4, "n_trials": 24}}
    return br.prepare(source="simulated", paradigm=paradigm, subjects=[1], **sizes[paradigm])


def on_cap(*channels):
    """Silent P300 trials, in microvolts, on these electrodes."""
    test = trials("p300")[1]
    zeros = {
        name: np.zeros_like(getattr(test, name)[:, : len(channels)])
        for name in ("signals", "tails")
    }
    return replace(test, channels=channels, **zeros)


CAP = ("Fp1", "Fp2", "F7", "F8", "Fz", "Cz", "T7", "T8", "Pz", "Oz", "C3", "C4")


def by_channel(values):
    return pd.Series(values, CAP)


@pytest.mark.parametrize("name", FAULTS)
@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_a_fault_of_no_size_changes_nothing_and_one_of_some_size_does(paradigm, name):
    _, test = trials(paradigm)
    before = test.signals.copy()
    np.testing.assert_allclose(
        FAULTS[name].apply(test, 0, LOTS).signals, before, atol=1e-6 * before.std()
    )
    faulty = FAULTS[name].apply(test, FAULTS[name].sizes[0], LOTS).signals
    assert faulty.shape != before.shape or not np.allclose(faulty, before, atol=1e-3 * before.std())
    assert (test.signals == before).all()


@pytest.mark.parametrize(("n_channels", "n_failed"), [(16, 2), (3, 1)])
def test_at_severity_2_an_eighth_of_the_channels_is_flat_or_five_times_as_loud(
    n_channels, n_failed
):
    test = trials("p300")[1]
    test = replace(test, signals=test.signals[:, :n_channels], channels=test.channels[:n_channels])
    flat, loose = (
        FAULTS[name].apply(test, FAULTS[name].sizes[1], LOTS).signals for name in ("flat", "loose")
    )
    is_failed = flat.std(axis=2) < 1e-4
    assert set(is_failed.sum(axis=1)) == {n_failed}
    assert len(np.unique(is_failed, axis=0)) > 1
    assert loose.std(axis=2)[is_failed] == pytest.approx(
        5 * slow_band_pass(test.signals, (0.5, 117), 240).std(axis=2)[is_failed], rel=0.06
    )
    assert (loose[~is_failed] == test.signals[~is_failed]).all()
    assert abs(np.corrcoef(loose[is_failed].ravel(), test.signals[is_failed].ravel())[0, 1]) < 0.06


def test_a_pop_steps_one_electrode_and_decays():
    signal = faults.pop(on_cap(*CAP), 300, LOTS).signals[0]
    (row,) = np.flatnonzero(signal.any(axis=1))
    start = np.flatnonzero(signal[row])[0]
    assert abs(signal[row, [start, start + 48]]) == pytest.approx([300, 300 / np.e], rel=1e-3)


def test_blinks_are_frontal_and_glances_oppose_the_two_sides(monkeypatch):
    signal = faults.blink(on_cap(*CAP), 200, LOTS).signals[0]
    assert abs(signal[CAP.index("F8")] - signal[CAP.index("F7")]).max() == pytest.approx(100)
    monkeypatch.setattr(faults, "GLANCE_SHARE", 0)
    peaks = by_channel(abs(faults.blink(on_cap(*CAP), 200, LOTS).signals[0]).max(axis=1))
    assert [peaks.Fp1, peaks.Fp2] == pytest.approx([200, 200], rel=1e-3)
    assert 100 > peaks.Fz > peaks.Cz > peaks.Pz


def test_muscle_is_broadband_at_the_edge_of_the_cap():
    signals = faults.muscle(on_cap(*CAP), 30, LOTS).signals
    start = np.flatnonzero(signals[0].any(axis=0))[0]
    burst = by_channel(signals[0, :, start : start + 120].std(axis=1))
    assert burst.max() == pytest.approx(30, rel=0.01)
    assert by_channel(signals.std(axis=(0, 2))).Cz < 0.05 * signals.std(axis=(0, 2)).max()
    power, hertz = np.abs(np.fft.rfft(signals)) ** 2, np.fft.rfftfreq(signals.shape[2], 1 / 240)
    assert power[..., hertz < 15].sum() < 0.02 * power.sum() < power[..., hertz > 80].sum()


@pytest.mark.parametrize("hertz", [50, 60])
def test_hum_is_a_line_that_is_uneven_over_channels(hertz):
    signals = faults.mains(on_cap(*CAP), 20, Lots(0, hertz)).signals[0, :, :240]
    amplitudes = np.abs(np.fft.rfft(signals)) / 120
    assert (
        amplitudes[:, hertz].mean() == pytest.approx(20, rel=1e-3) == amplitudes.sum(axis=1).mean()
    )
    assert amplitudes[:, hertz].std() > 5


def test_gains_are_off_by_their_rms_for_the_whole_session():
    test = trials("ssvep")[1]
    decibels = 20 * np.log10(
        faults.gain(test, 3, LOTS).signals.std(axis=2) / test.signals.std(axis=2)
    )
    assert np.sqrt(np.mean(decibels**2, axis=1)) == pytest.approx(3)
    assert np.ptp(decibels, axis=0).max() < 1e-9


def test_a_shifted_cap_reads_a_smooth_field_so_many_millimetres_away():
    """Three samples hold the electrodes' own coordinates."""
    places = np.array([positions()[name] for name in CAP])
    cap = on_cap(*CAP)
    cap.signals[0, :, :6] = 1000 * np.c_[places, -places]
    moved = faults.cap_shift(cap, 10, LOTS).signals[0, :, :3] - 1000 * places
    distances = by_channel(np.linalg.norm(moved, axis=1))
    assert distances.Cz == pytest.approx(10, abs=0.5)
    assert distances.max() < 11


def test_late_markers_read_the_recording_so_much_later():
    planted = cued()
    _, test = br.prepare(planted.raw(), paradigm="imagery", events=HANDS, window=[0, 2])
    late, delays = faults.markers(test, 100, LOTS), []
    recording = planted.raw().get_data(test.channels[0])[0].astype(np.float32)
    for signal, cue in zip(late.signals, test.cue_seconds, strict=True):
        (last,) = np.flatnonzero(recording == signal[0, -1])
        delays.append((last + 1) / test.rate - cue - 2)
    assert 0.07 < min(delays) < np.mean(delays) < max(delays) < 0.13


def test_each_p300_flash_has_a_delay_of_its_own():
    test = trials("p300")[1]
    ramp = np.arange(test.signals.shape[2] + test.tails.shape[2], dtype=np.float32)
    signals, tails = np.split(
        np.tile(ramp, (*test.signals.shape[:2], 1)), [test.signals.shape[2]], axis=2
    )
    late = faults.markers(replace(test, signals=signals, tails=tails), 100, LOTS)
    delays = (late.signals[0, 0, late.onsets[0]] - test.onsets[0]) / test.rate
    assert [delays.min(), delays.mean(), delays.max()] == pytest.approx(
        [0.075, 0.1, 0.125], abs=0.006
    )


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("pop", {"unit": "A/D units"}, "unit is unknown"),
        ("blink", {"channels": tuple(f"E{k}" for k in range(12))}, "the place of E0, E1, E2, … is"),
        ("mains", {"rate": 100.0}, "rate is too low"),
        ("markers", {"tails": np.full((5, 12, 36), np.nan)}, "leaves no room"),
    ],
)
def test_a_fault_that_the_trials_cannot_carry_gives_its_reason(name, change, reason):
    with pytest.raises(NotRun, match=reason):
        FAULTS[name].apply(replace(on_cap(*CAP), **change), 30, LOTS)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_the_same_in_any_channel_order_and_unit(name):
    test = trials("ssvep")[1]
    turned = {key: 1e-6 * getattr(test, key)[:, ::-1] for key in ("signals", "tails")}
    other = replace(test, channels=test.channels[::-1], unit="V", **turned)
    first, second = (
        FAULTS[name].apply(t, FAULTS[name].sizes[1], LOTS).signals for t in (test, other)
    )
    np.testing.assert_allclose(1e6 * second[:, ::-1], first, atol=1e-3)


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


def known(losses, subject="1", at_chance=False, auc=np.nan, reasons=None):
    keys = {
        "dataset": "d",
        "simulated": False,
        "paradigm": "ssvep",
        "decoder": "cca",
        "recipe": None,
        "protocol": None,
    }
    return [
        keys
        | {"subject": subject, "fault": fault, "severity": severity, "at_chance": at_chance}
        | {
            "size": 1 if fault == "loose" else FAULTS[fault].sizes[severity - 1],
            "unit": FAULTS[fault].unit,
        }
        | {"clean_score": 0.9, "score": 0.9 - lost * severity / 2, "clean_flash_auc": auc}
        | {
            "flash_auc": auc - 0.2 * (fault == "gain"),
            "reason": (reasons or {}).get((fault, severity)),
        }
        for fault, lost in losses.items()
        for severity in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    ("rows", "sentences"),
    [
        (
            known({"gain": 0.1, "loose": 0.2})
            + known({"gain": 0.1, "loose": 0.4}, "2")
            + known({"gain": 0.8, "loose": 0}, "3", True),
            [
                "For cca, the worst everyday fault is loose (1 channel), which takes "
                "its score from 90% to 60%."
            ],
        ),
        (
            known({"gain": 0.0, "loose": 0.2}, auc=0.9),
            [
                "For cca, the worst everyday fault is gain (3 dB RMS), which takes its flash "
                "AUC from 0.90 to 0.70, and its score from 90% to 90%."
            ],
        ),
        (known({"gain": 0.005}), ["At severity 2, cca loses less than a point to gain."]),
        (
            known({"flat": 0}, at_chance=True)
            + known({"flat": 0}, "2", True, reasons={("flat", 3): "stops: so"}),
            ["cca gives no answer for some subjects under flat from severity 3: so"],
        ),
        (known({"gain": 0.3}, at_chance=True), []),
        (
            known(
                {"pop": 0, "markers": 0},
                at_chance=True,
                reasons={("pop", s): "not run: so" for s in (1, 2, 3)}
                | {("markers", 3): "not run: so"},
            ),
            ["Not run, since so: pop, markers from severity 3."],
        ),
    ],
)
def test_each_kind_of_finding(rows, sentences):
    assert list(findings({"fault_summary": summarise(typed(pd.DataFrame(rows)))})) == sentences
