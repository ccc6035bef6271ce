"""Reference figures on real recordings, with the default settings."""

from dataclasses import replace

import mne
import numpy as np
import pytest
import yaml

from bcirobust.evaluation.curves import curves
from bcirobust.imagery.explain import correlation_maps
from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.prepare import prepare
from bcirobust.inspection.description import describe
from bcirobust.perturbations import paper_p300
from bcirobust.speller.scores import spr_at_score
from support import (
    attacker_score,
    craft,
    dataset,
    detector_of,
    facing,
    plan,
    prepared,
    settings_of,
    tangent_space,
    training,
    user_score,
)


def spelled(speller):
    return "".join(speller.trials.characters[key] for key in speller.clean()[-1].typed[:, 0])


@pytest.fixture(scope="module")
def iib(recordings):
    return prepared(dataset(source="bci2_iib", path=recordings / "bci2_iib"))[:2]


def test_bci2_iib_falls_to_the_papers_template_and_not_to_noise(iib):
    crafting, test = facing("p300", "xdawn_riemann", *iib)
    assert spelled(test) == "HAMPIE"
    spr = paper_p300.budget(crafting, settings_of(crafting, epsilon=1.0))
    templates = craft(crafting, spr, "paper")
    assert attacker_score(test, templates) >= 0.85
    ((_, noise),) = test.noise_controls(crafting, spr, 10, np.random.default_rng(0))
    assert (noise[-1].typed == test.trials.labels[:, None]).all()
    assert attacker_score(test, craft(crafting, spr + 8)) >= attacker_score(test, templates)
    detector = detector_of(crafting)
    assert detector.alarm_rate(detector.watching(test), templates) >= 0.9


def test_the_paper_study_filters_p300_as_the_authors_do(recordings):
    paper = plan().study("paper")
    assert [paper[name].settings.filter for name in ("bci3_ii", "bnci2014_008")] == [
        "causal",
        "none",
    ]
    theirs = {
        key: getattr(paper["bci3_ii"].settings, key) for key in ("filter", "mains", "trim_band")
    }
    trials = prepared(dataset(source="bci2_iib", path=recordings / "bci2_iib", p300=theirs))[:2]
    crafting, test = facing("p300", "xdawn_riemann", *trials)
    templates = craft(
        crafting, paper_p300.budget(crafting, settings_of(crafting, epsilon=0.5)), "paper"
    )
    assert attacker_score(test, templates) == pytest.approx(0.18, abs=0.03)


def test_a_pop_hum_or_the_default_band_move_no_verdict_on_jfpm(recordings, tmp_path):
    def verdict(spoil=lambda _: None, **settings):
        epochs = mne.read_epochs(recordings / "jfpm/s8-epo.fif")
        spoil(epochs.get_data(copy=False))
        epochs.save(tmp_path / "s-epo.fif", overwrite=True)
        found = dataset(
            source="recordings", paradigm="ssvep", path=tmp_path / "s-epo.fif", ssvep=settings
        )
        crafting, test = facing("ssvep", "cca", *prepared(found)[:2])
        table, _ = curves(
            crafting,
            test,
            settings_of(crafting, attacks=["margin"], budgets_db=[20, 23, 26], steps=20),
        )
        return spr_at_score(table.trial_spr_db, table.takeover, 0.5), table.detection_rate[1]

    def pop(signals):
        signals[0, 2, 100:300] += 2e-3 * np.exp(-np.arange(200) / 40)

    def hum(signals):
        signals += 20e-6 * np.sin(2 * np.pi * 50 * np.arange(signals.shape[2]) / 256)

    spr, caught = verdict(band=[7, 45])
    for other in (verdict(), verdict(pop), verdict(hum)):
        assert other == (pytest.approx(spr, abs=1), pytest.approx(caught, abs=0.15))


def test_bnci2015_003_subject_8_spells_water(recordings):
    trials = prepared(dataset(source="bnci2015_003", path=recordings / "bnci2015_003"), "8")[:2]
    assert spelled(facing("p300", "xdawn_riemann", *trials)[1]) == "WATER"


def test_jfpm_matches_the_references(recordings):
    found = dataset(
        source="recordings",
        paradigm="ssvep",
        path=recordings / "jfpm/s{subject}-epo.fif",
        ssvep={"band": [7, 45]},
    )
    spellers = [facing("ssvep", "cca", *prepared(found, subject)[:2]) for subject in found.subjects]
    assert [user_score(test) for _, test in spellers] == pytest.approx(
        [0.23, 0.35, 0.79, 0.81, 0.98, 0.60], abs=0.05
    )
    scores = [attacker_score(test, craft(crafting, 25, "paper")) for crafting, test in spellers]
    assert np.mean(scores) == pytest.approx(0.32, abs=0.08)


def test_bci2000_spells_its_second_run_from_the_entry_that_inspect_prints(recordings):
    entry = entry_for(recordings / "bci2000/eeg3_1.dat")
    train, test, _ = prepared(
        dataset(
            **entry
            | {"path": recordings / "bci2000/eeg3_{run}.dat", "text": {1: "T3OF", 2: "6MK?"}}
        )
    )
    assert (train.unit, train.channels[:2]) == ("µV", ("Cz", "Fz"))
    for victim in ("lda", "xdawn_riemann"):
        assert spelled(facing("p300", victim, train, test)[1]) == "6MK?"


def entry_for(path):
    return yaml.safe_load(describe(str(path)))["studies"]["mine"]["datasets"]["own"]


def cca_score(entry, **settings):
    """Of all trials, since CCA learns nothing."""
    train, test, _ = prepared(dataset(**entry, ssvep=settings))
    spellers = facing("ssvep", "cca", train, test)
    return np.average(
        [user_score(speller) for speller in spellers], weights=[len(train), len(test)]
    )


def test_exoskeleton_matches_its_references_from_what_inspect_prints(recordings):
    scores = []
    for path in sorted(recordings.glob("exoskeleton/*/*.gdf")):
        entry = entry_for(path)
        assert (entry["paradigm"], list(entry["events"])) == ("ssvep", ["33025", "33026", "33027"])
        scores.append(
            cca_score(entry | {"events": {33025: 13, 33026: 21, 33027: 17}}, window=[2, 5])
        )
    assert scores == pytest.approx([0.83, 0.96, 1.0], abs=0.05)


def test_muse_matches_its_references_from_what_inspect_prints(recordings):
    filled = {"events": {1: 30, 2: 20}, "channels": ["TP9", "AF7", "AF8", "TP10", "Right AUX"]}
    entries = [entry_for(path) | filled for path in sorted(recordings.glob("muse/*.csv"))]
    by_default = [cca_score(entry, window=[0.5, 2.5]) for entry in entries]
    assert np.mean(by_default) == pytest.approx(0.98, abs=0.05)
    scores = [cca_score(entry, window=[0.5, 2.5], band=[7, 45]) for entry in entries]
    assert scores == pytest.approx([0.97, 0.97, 1.0], abs=0.05)


def test_openvibe_gives_five_characters_from_what_inspect_prints(recordings):
    entry = entry_for(recordings / "openvibe/data_sample_8ch.gdf")
    train, test, _ = prepared(dataset(**entry))
    assert np.shape(entry["matrix"]) == (7, 7)
    assert [*train.rounds, *test.rounds] == [10] * 5


def test_inspect_lists_the_markers_of_an_xdf_and_takes_not_their_echo(recordings):
    (path,) = recordings.glob("xdf/*.xdf")
    assert "stream UnityMarkerStream (71)" in describe(str(path))
    assert entry_for(path)["marker_stream"] == "UnityMarkerStream"


def test_physionet_is_split_by_run_and_decodes(recordings):
    path, events = (
        recordings / "physionet/S{subject}R{run}.edf",
        {"T1": "left_hand", "T2": "right_hand"},
    )
    found = dataset(source="recordings", paradigm="imagery", path=path, events=events)
    trials, _ = prepared(found, model="tangent")
    assert (len(trials), trials.is_test.sum()) == (45, 15)
    assert {"C3", "FCz", "Fp1"} < set(trials.channels)
    test = trials.take(trials.is_test)
    assert (
        np.mean(tangent_space(trials.take(~trials.is_test), test).argmax(axis=1) == test.labels)
        > 0.6
    )


@pytest.fixture(scope="module")
def graz(recordings):
    """Subject 4's test trials as recorded, the `tuned` front end, and a network."""
    path = recordings / "graz_2b/sub-{subject}_ses-{session}-epo.fif"
    subject = dataset(
        source="recordings", paradigm="imagery", path=path, test_sessions=[4, 5]
    ).subjects["4"]
    trials, _ = prepare(subject.recordings(), subject.entry, (0, 4), "4")
    front_end = FrontEnd.of(training().design, training().recipe, trials.channels, trials.rate)
    network = training().train(front_end(trials.take(~trials.is_test)), 0)
    return trials.take(trials.is_test), front_end, network


def test_a_pop_in_the_third_test_trial_costs_graz_subject_4_at_most_three_points(graz):
    test, front_end, network = graz
    session = test.take(slice(120))
    popped = session.signals.copy()
    popped[2, 0, 300:] += 1e-3 * np.exp(-np.arange(700) / 50)
    before, after = (
        np.mean(network.probabilities(front_end(trials).signals).argmax(axis=1) == session.labels)
        for trials in (session, replace(session, signals=popped))
    )
    assert after >= before - 0.03


def test_graz_subject_4_has_opposite_alpha_signs_at_c3_and_c4(graz):
    test, network = graz[1](graz[0]), graz[2]
    assert np.mean(network.probabilities(test.signals).argmax(axis=1) == test.labels) >= 0.9
    alpha = (
        correlation_maps(network.logits, test, 0)
        .query("band == 'alpha'")
        .set_index(["class", "channel"])
        .correlation
    )
    assert alpha["left_hand", "C4"] < 0 < alpha["left_hand", "C3"]
    assert alpha["right_hand", "C3"] < 0 < alpha["right_hand", "C4"]
