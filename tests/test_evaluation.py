"""What the speller's jobs measure, and what must not move it."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import scipy
import torch

from bcirobust.errors import InputError
from bcirobust.evaluation.curves import curves
from bcirobust.evaluation.scoring import Scored, against_delay
from bcirobust.evaluation.transfer import transfer
from bcirobust.perturbations import margin
from bcirobust.perturbations.templates import Templates
from bcirobust.speller.p300.lda import Lda
from bcirobust.speller.p300.speller import P300Speller
from bcirobust.speller.ssvep.cca import Cca
from planted import KEYS, MATRIX, RATE, cued, read, spelled
from support import (
    craft,
    detector_of,
    facing,
    p300_trials,
    saved,
    settings_of,
    spellers,
    ssvep_trials,
)

TEXT = "BADGEFICHEAD"


def flicker(folder, planted=None, **settings):
    path = saved((planted or cued(hertz=(9, 13))).raw(), folder / "a_raw.fif")
    return read(path, "ssvep", events={1: 9, 2: 13}, ssvep={"calibration_blocks": 5} | settings)[:2]


def flashes(folder, planted, entry=None, **settings):
    return read(
        saved(planted.raw(), folder / "a_raw.fif"),
        **MATRIX | {"text": TEXT} | (entry or {}),
        p300=settings,
    )[:2]


def clean_row(speller):
    return Scored("none", speller.clean()[-1], speller, is_attack=False).by_character().iloc[0]


def stored(speller, templates):
    return Templates.of(templates, speller.trials, 10, simulated=True)


def test_a_template_of_zeros_takes_over_nothing_even_with_two_targets(tmp_path):
    _, test = facing("ssvep", "cca", *flicker(tmp_path))
    means = Scored("margin", test.attacked(test.blank())[0], test).means()
    assert (means["attacker_score"], means["takeover"]) == (0.5, 0)


def test_takeover_is_the_share_of_changed_pairs_that_end_as_the_attacker_wants():
    crafting, test = spellers("ssvep", "cca")
    (outcome,), (clean,) = test.attacked(craft(crafting, 24, steps=10)), test.clean()
    pairs = [
        typed == key
        for row, (before,) in zip(outcome.typed, clean.typed, strict=True)
        for key, typed in enumerate(row)
        if key != before
    ]
    scored = Scored("margin", outcome, test)
    assert 0 < np.mean(pairs) < 1
    assert [scored.means()["takeover"], scored.by_trial().takeover.mean()] == pytest.approx(
        [np.mean(pairs)] * 2
    )


@pytest.mark.parametrize("works", [True, False])
def test_curves_give_microvolts_and_whether_enough_energy_would_take_over(
    works, tmp_path, monkeypatch
):
    crafting, test = facing("ssvep", "cca", *flicker(tmp_path))

    settings, whole = (
        settings_of(crafting, attacks=["margin"], budgets_db=[60], steps=10),
        margin.craft,
    )

    def hampered(*given):
        return {spr: own * (1 if works else 1e-3) for spr, own in whole(*given).items()}

    monkeypatch.setattr(margin, "craft", hampered)
    table, trials = curves(crafting, test, settings)
    volts = stored(crafting, margin.craft(crafting, [60], settings)[60]).templates
    assert table.template_rms_uv[0] == pytest.approx(1e6 * np.sqrt(np.mean(volts**2)), rel=1e-4)
    assert (table.takeover[0], table.margin_works[0], len(trials)) == (0, works, len(test.trials))


def test_microvolts_are_unknown_for_ad_units_and_for_a_size_that_no_eeg_has():
    trials = ssvep_trials()[0]
    assert trials.microvolts is not None
    assert (
        replace(trials, unit="A/D units").microvolts is replace(trials, unit="V").microvolts is None
    )


def test_the_delay_table_scores_the_template_shifted_by_each_delay():
    crafting, test = spellers("ssvep", "cca")
    templates = craft(crafting, 22, steps=10)
    table = against_delay(test, {"margin": stored(crafting, templates)}, [0, 200])
    late = torch.nn.functional.pad(templates, (50, -50))
    for row, shifted in zip(table.itertuples(), (templates, late), strict=True):
        hits = test.attacked(shifted)[0].typed == np.arange(6)
        assert (row.attacker_score, row.attacker_sd) == pytest.approx(
            (hits.mean(), hits.mean(axis=0).std())
        )
    assert table.attacker_score[0] > table.attacker_score[1]


def test_transfer_rescales_a_template_and_is_null_where_no_channel_is_shared():
    crafting, test = spellers("ssvep", "cca")
    templates = craft(crafting, 24, steps=10)
    own = replace(stored(crafting, templates), spr_db=24)
    strange = tuple(f"E{k}" for k in range(9))
    origins = {
        ("1", "cca"): own,
        ("2", "cca"): replace(own, templates=9 * own.templates),
        ("3", "cca"): replace(own, channels=strange),
    }
    stranger = type(crafting)(crafting.victim, replace(crafting.trials, channels=strange))
    table = transfer(crafting, test, origins, [stranger], settings_of(crafting, steps=2))
    takeover = Scored("margin", test.attacked(templates)[0], test).means()["takeover"]
    assert table.takeover.tolist() == pytest.approx(
        [takeover, takeover, np.nan, np.nan], nan_ok=True
    )
    assert table.reason.tolist()[2:] == ["no channel name in common"] * 2
    assert table.trial_spr_db[2:].isna().all()


def test_noise_is_at_chance_as_ssvep_and_flicker_is_not(tmp_path):
    noise = replace(
        cued(), microvolts=np.random.default_rng(1).normal(size=cued().microvolts.shape)
    )
    assert clean_row(facing("ssvep", "cca", *flicker(tmp_path, noise))[1]).at_chance
    assert not clean_row(facing("ssvep", "cca", *flicker(tmp_path))[1]).at_chance


def test_a_wrong_code_order_with_text_alone_is_at_chance_despite_the_diagonal(tmp_path):
    text = "AEIBAEIDAEIAEBDF"
    planted, _ = spelled(text)
    for order, is_guessing in (("rows_first", False), ("columns_first", True)):
        entry = {"text": text, "code_order": order, "matrix": KEYS, "test_share": 0.5}
        row = clean_row(facing("p300", "lda", *flashes(tmp_path, planted, entry))[1])
        assert row.user_score > 0.6
        assert row.at_chance == is_guessing


def popped(planted):
    signals = planted.microvolts.copy()
    signals[1, planted.onsets[1] + 60 :][:RATE] += 2000 * np.exp(-np.arange(RATE) / 20)
    return replace(planted, microvolts=signals)


def humming(planted, hertz=50.05):
    time = np.arange(planted.microvolts.shape[1]) / RATE
    return replace(
        planted,
        microvolts=planted.microvolts
        + np.outer([40, 90, 20, 60], np.sin(2 * np.pi * hertz * time)),
    )


@pytest.mark.parametrize("spoil", [popped, humming])
@pytest.mark.parametrize("paradigm", ["p300", "ssvep"])
def test_a_pop_or_hum_leaves_a_budget_its_microvolts(paradigm, spoil, tmp_path):
    def microvolts(change):
        if paradigm == "p300":
            speller, _ = facing(
                "p300", "lda", *flashes(tmp_path, change(spelled(TEXT)[0]), band=[0.1, 55])
            )
        else:
            speller, _ = facing(
                "ssvep",
                "cca",
                *flicker(tmp_path, change(cued(hertz=(9, 13))), calibration_blocks=1),
            )
        return speller.microvolts(speller.scaled(1 + speller.blank(), 25))

    assert 20 * np.log10(microvolts(spoil) / microvolts(lambda planted: planted)) == pytest.approx(
        0, abs=0.6
    )


@pytest.mark.parametrize(
    ("hertz", "mains", "notches"),
    [(50, "auto", (50,)), (60, "auto", (60,)), (31, "auto", ()), (50, "none", ()), (31, 60, (60,))],
)
def test_the_notch_follows_the_hum_unless_it_is_set(hertz, mains, notches, tmp_path):
    train, _ = flicker(tmp_path, humming(cued(hertz=(9, 13)), hertz), mains=mains)
    assert train.notches == notches


def test_a_flicker_at_the_mains_frequency_is_not_notched(tmp_path):
    path = saved(cued(hertz=(9, 50)).raw(), tmp_path / "a_raw.fif")
    assert read(path, "ssvep", events={1: 9, 2: 50}, ssvep={"mains": 50})[0].notches == ()


def test_the_targets_own_harmonic_is_not_taken_for_hum(tmp_path):
    planted = cued(hertz=(20, 30))
    for size, notches in ((0.08, ()), (1, (60,))):
        line = size * (humming(planted, 60).microvolts - planted.microvolts)
        path = saved(
            replace(planted, microvolts=planted.microvolts + line).raw(), tmp_path / "a_raw.fif"
        )
        assert read(path, "ssvep", events={1: 20, 2: 30}, stimulus_seconds=4)[0].notches == notches


def test_a_pop_does_not_change_what_lda_learns(tmp_path):
    clean, spoilt = (
        Lda.fit(flashes(tmp_path, planted)[0]).weights
        for planted in (spelled(TEXT)[0], popped(spelled(TEXT)[0]))
    )
    assert np.corrcoef(clean.ravel(), spoilt.ravel())[0, 1] > 0.9


def test_a_template_keeps_out_of_the_notch(tmp_path):
    crafting, _ = facing(
        "p300", "lda", *flashes(tmp_path, humming(spelled(TEXT)[0]), band=[0.1, 55], epoch=1)
    )
    spectrum = torch.fft.rfft(crafting.band_limited(torch.randn(1, 4, RATE))).abs().mean((0, 1))
    assert spectrum[49:52].max() < 1e-4 < spectrum[44]


def test_the_band_ends_with_the_recordings_content_or_below_half_its_rate(tmp_path):
    planted = cued(hertz=(9, 13))
    low_pass = scipy.signal.butter(4, 30, fs=RATE, output="sos")
    filtered = replace(planted, microvolts=scipy.signal.sosfiltfilt(low_pass, planted.microvolts))
    assert flicker(tmp_path, filtered)[0].band[1] == pytest.approx(30, abs=2)
    assert flicker(tmp_path, planted)[0].band == (7, 0.45 * RATE)
    assert flicker(tmp_path, filtered, band=[7, 60], trim_band=False)[0].band == (7, 60)


@pytest.mark.parametrize("name", ["causal", "none"])
def test_the_authors_p300_filters(name, tmp_path):
    planted, _ = spelled(TEXT)
    train, _ = flashes(tmp_path, planted, filter=name)
    recorded = 1e-6 * planted.microvolts[:, planted.onsets[0] :][:, : train.signals.shape[2]]
    theirs = (
        scipy.signal.lfilter(*scipy.signal.butter(5, [0.1, 40], "bandpass", fs=RATE), recorded)
        if name == "causal"
        else recorded
    )
    np.testing.assert_allclose(
        np.diff(train.signals[0] * train.scale[:, None]), np.diff(theirs), atol=2e-8
    )


def test_the_p300_detector_refits_the_victim_with_its_settings():
    seen = []

    @dataclass(frozen=True)
    class Noting(Lda):
        @classmethod
        def fit(cls, trials, ridge=0):
            seen.append(ridge)
            return cls.with_ridge(trials, ridge)

    train = p300_trials()[0]
    detector_of(P300Speller(Noting.fitted(train, ridge=3), train))
    assert seen == [3, 3, 3]


@pytest.mark.parametrize(
    "step", [lambda x: x + 0.1, torch.tanh, lambda x: x - x.mean(0)], ids=["bias", "tanh", "batch"]
)
def test_a_victim_whose_encode_is_not_linear_is_refused_after_fitting(step):
    class Mine(Cca):
        def encode(self, windows):
            return step(super().encode(windows))

    with pytest.raises(InputError, match=r"Mine\.encode is not linear"):
        Mine.fitted(ssvep_trials()[0])
