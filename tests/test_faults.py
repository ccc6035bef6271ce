"""Everyday faults have their stated size and place."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import bcirobust as br
from bcirobust.channels import positions
from bcirobust.filters import slow_band_pass
from bcirobust.perturbations import faults
from bcirobust.perturbations.faults import FAULTS, Lots, NotRun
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
