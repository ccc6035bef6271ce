from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest
import scipy
import torch
from braindecode.preprocessing import exponential_moving_standardize
from hypothesis import given
from hypothesis import strategies as st

from bcirobust.channels import mirror_order
from bcirobust.decoders.design import Design
from bcirobust.imagery import classical, explain
from bcirobust.imagery.adaptation import predict_online
from bcirobust.imagery.batches import Batches
from bcirobust.imagery.calibration import calibration_curve, finetune
from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.normalisers import align, moving_standardise
from bcirobust.imagery.protocols import training_part
from bcirobust.imagery.stretch import players
from bcirobust.imagery.training import collapse
from bcirobust.imagery.trials import NormalisedTrials
from support import prepared, recipe, simulated, training

CPU = torch.device("cpu")
BRIEF = {"epochs_within": 1, "min_steps": 4, "batch_size": 16}


@cache
def everyone():
    found = simulated("imagery", subjects=[1, 2, 3], n_channels=7, n_trials=96)
    return NormalisedTrials.join([prepared(found, name)[0] for name in found.subjects])


def split(trials, protocol, subject):
    """The trials to train on, and the subject's own."""
    if protocol == "within":
        trials = trials.take(trials.subjects == subject)
    own = trials.take(trials.subjects == subject)
    trained_on = [name for name in set(trials.subjects) if protocol != "loso" or name != subject]
    scored = own if protocol == "loso" else own.take(own.is_test)
    return training_part(trials, protocol, trained_on), scored


@cache
def trained():
    others, own = split(everyone(), "loso", "1")
    return training("shallow", epochs_within=1, min_steps=100).train(others, 0), others, own


def test_the_standardiser_equals_braindecodes():
    signal = np.random.default_rng(0).normal(3, 10, (3, 5000))
    np.testing.assert_allclose(
        moving_standardise(signal, 1000),
        exponential_moving_standardize(signal, 1e-3, 1000),
        atol=1e-9,
    )


@given(
    st.sampled_from(["moving", "aligned", "scaled"]),
    st.integers(1, 7),
    st.sampled_from([1e-6, 1, 1e3]),
    st.integers(0, 99),
)
def test_normalisers_ignore_later_trials_and_the_unit(name, n_kept, unit, seed):
    rng = np.random.default_rng(seed)
    segments = [rng.normal(size=(3, rng.integers(50, 1500))) for _ in range(8)]
    normalised = FrontEnd((), (4, 38), 100, name, outlier_limit=4).normalised
    segments[1][0] *= 30
    first = normalised([unit * segment for segment in segments[:n_kept]], 50)
    np.testing.assert_allclose(first, normalised(segments, 50)[:n_kept], atol=1e-8)


def test_alignment_whitens_within_the_rank():
    rng = np.random.default_rng(0)
    mixed = rng.normal(size=(6, 6)) @ rng.normal(size=(200, 6, 300))
    aligned = align(list(mixed - mixed.mean(axis=1, keepdims=True)), 300, 4, floor=0)
    assert np.linalg.eigvalsh(np.cov(np.hstack(aligned))) == pytest.approx(
        [0, 1, 1, 1, 1, 1], abs=0.03
    )


def test_the_floor_keeps_a_quiet_direction_quiet():
    trials = np.random.default_rng(0).normal(size=(200, 2, 300)) * [[1], [0.01]]
    variances = align(list(trials), 300, 4, floor=0.1).var(axis=(0, 2))
    assert variances == pytest.approx([1 / 1.05, 1e-4 / 0.05], rel=0.03)


def test_an_ensemble_has_the_seeds_own_network_and_answers_alike_in_the_mirror(tmp_path):
    others, own = split(everyone(), "loso", "1")
    trainer = training("ensemble", members=["eegnet", "shallow", "eegnet"], **BRIEF)
    decoder = ImageryDecoder.fit(trainer, others, "tuned", 3)
    decoder.save(tmp_path / "ensemble.pt")
    ensemble = ImageryDecoder.load(tmp_path / "ensemble.pt").classifier
    first, _, third = (member.logits(own.signals) for member in ensemble.members)
    torch.testing.assert_close(first, training(**BRIEF).train(others, 3).logits(own.signals))
    assert not torch.allclose(first, third)
    channels, classes = ensemble.mirror
    mirrored = ensemble.logits(-own.signals[:, channels])[:, classes]
    torch.testing.assert_close(mirrored, decoder.classifier.logits(own.signals))


@pytest.mark.parametrize("popped", [0, 2, 30])
def test_a_pop_does_not_stay_in_the_alignment(popped):
    trials = np.random.default_rng(0).normal(size=(60, 3, 400))
    spoilt = trials.copy()
    spoilt[popped, 0, 100:120] += 200
    front_end = FrontEnd.of(Design.named("eegnet"), recipe(), (), 100)
    clean, after = (front_end.normalised(list(own), 400) for own in (trials, spoilt))
    np.testing.assert_allclose(after[popped + 3 :], clean[popped + 3 :], atol=0.3)


def test_a_checkpoint_of_format_1_keeps_its_alignment():
    """Its `preprocessing` names no outlier limit: the mean decays by 1/40 a trial, pops and all."""
    trials = np.random.default_rng(0).normal(size=(12, 3, 400))
    trials[2, 0] *= 50
    front_end = FrontEnd((), **{"rate": 100, "band": [4, 38], "normalise": "aligned"})
    mean = np.average(trials @ trials.mT / 400, axis=0, weights=0.975 ** np.arange(12)[::-1])
    whitened = scipy.linalg.fractional_matrix_power(mean, -0.5) @ trials[-1]
    np.testing.assert_allclose(front_end.normalised(list(trials), 400)[-1], whitened, atol=1e-9)


@pytest.mark.parametrize(
    ("protocol", "trains_on"),
    [
        ("within", {("1", False)}),
        ("pooled", {(s, False) for s in "123"}),
        ("loso", {(s, t) for s in "23" for t in (False, True)}),
    ],
)
def test_each_protocol_trains_on_its_own_trials(protocol, trains_on):
    known, _ = split(everyone(), protocol, "1")
    assert set(zip(known.subjects, known.is_test, strict=True)) == trains_on


@pytest.mark.parametrize("protocol", ["within", "pooled", "loso"])
def test_test_labels_and_signals_change_no_weight(protocol):
    trials = everyone()
    scored = (trials.subjects == "1") & (trials.is_test | (protocol == "loso"))
    changed = replace(
        trials,
        labels=np.where(scored, 0, trials.labels),
        signals=trials.signals * ~scored[:, None, None],
    )
    first, second = (
        training(**BRIEF).train(split(t, protocol, "1")[0], 0) for t in (trials, changed)
    )
    torch.testing.assert_close(first.state_dict(), second.state_dict(), atol=0, rtol=0)


def test_online_adaptation_sees_no_later_trial_and_no_label():
    network, _, scored = trained()
    whole = predict_online(network, scored, 1e-3)
    first = replace(scored, labels=0 * scored.labels).take(slice(29))
    np.testing.assert_allclose(predict_online(network, first, 1e-3), whole[:29], atol=1e-6)
    assert not np.allclose(whole[16:], network.probabilities(scored.signals)[16:], atol=1e-3)


def test_calibration_starts_at_loso_and_ends_at_within():
    network, others, own = trained()
    brief, test = training("shallow", **BRIEF, finetune_steps=3), own.take(own.is_test)
    curve = calibration_curve(network, own, others, brief, counts=[10, 999], seed=0)
    within = brief.train(own.take(~own.is_test), 0)
    assert curve.n_calibration.tolist() == [0, 10, 10, 48, 48]
    assert curve.accuracy.iloc[[0, -1]].tolist() == [
        np.mean(n.probabilities(test.signals).argmax(1) == test.labels) for n in (network, within)
    ]


def test_fine_tuning_learns_the_new_persons_classes():
    """They are swapped, so the pretrained network is wrong until it has learnt from them."""
    network, others, own = trained()
    swapped, brief = (
        replace(own, labels=1 - own.labels),
        training("shallow", epochs_within=1, min_steps=1, finetune_steps=80, finetune_rate=1),
    )
    curve = calibration_curve(
        network,
        swapped,
        replace(others, labels=1 - others.labels),
        brief,
        counts=[],
        seed=0,
    )
    before, after = curve[curve.start == "pretrained"].accuracy
    assert before < 0.3 < 0.65 < after


def test_fine_tuning_draws_on_the_new_persons_labels():
    network, others, own = trained()
    first, second = (
        finetune(
            network,
            replace(own, labels=labels),
            others,
            training("shallow", finetune_steps=2, finetune_rate=1),
            0,
        ).logits(own.signals[:4])
        for labels in (own.labels, 1 - own.labels)
    )
    assert not torch.allclose(first, second, atol=1e-3)


def test_augmented_trials_keep_their_class_and_person():
    trials = everyone()
    marks = np.zeros_like(trials.signals)
    marks[
        np.arange(len(trials)),
        np.where(trials.labels, trials.channels.index("C3"), trials.channels.index("C4")),
    ] = trials.subjects.astype(int)[:, None]
    batches = Batches(replace(trials, signals=marks), 16, recipe(recombine=1, stretch=0), CPU)
    signals, labels = map(torch.cat, zip(*islice(batches.stream(0), 60), strict=True))
    assert [trials.channels[i] for i in signals.abs().sum(2).argmax(1)] == [
        ("C4", "C3")[label] for label in labels
    ]
    assert (signals.std(dim=2) == 0).all()


def test_each_epoch_has_each_trial_once_and_a_stretched_batch_keeps_its_order():
    trials = everyone()
    numbers = np.arange(len(trials))
    marks = (numbers[:, None, None] + 0 * trials.signals).astype(np.float32)
    only_stretch = recipe(recombine=0, mirror=False, flip=False)
    batches = Batches(replace(trials, signals=marks), len(trials) // 8, only_stretch, CPU)
    signals, labels = map(torch.cat, zip(*islice(batches.stream(0), 24), strict=True))
    drawn = signals[:, 0, 100].round().int().numpy()
    assert (np.sort(drawn.reshape(3, -1)) == numbers).all()
    assert (labels.numpy() == trials.labels[drawn]).all()


def test_stretching_moves_a_rhythm_by_up_to_its_share_and_keeps_its_power():
    rhythm = torch.sin(2 * np.pi * 20 * torch.arange(400) / 100)[None]
    played = np.vstack([play(rhythm) for play in players(400, 0.1, torch.device("cpu"))])
    peaks = np.abs(np.fft.rfft(played[[0, 8, -1]], 1000)).argmax(axis=1) / 10
    assert peaks == pytest.approx([18.1, 20, 22.1], abs=0.11)
    assert played.var(axis=1) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("hertz", [4, 21, 38])
def test_a_stretched_rhythm_has_no_seams(hertz):
    phases = 2 * np.pi * hertz * torch.arange(500) / 100
    slowest = players(500, 0.1, torch.device("cpu"))[0]
    error = slowest(phases.sin()[None]) - (phases * np.exp(-0.1)).sin()
    assert error[0, 20:].abs().max() < 3e-3


def test_only_a_symmetric_montage_has_a_mirror():
    assert mirror_order(["C3", "Cz", "C4", "Fp2", "Fp1"]) == [2, 1, 0, 4, 3]
    assert (
        mirror_order(["C3", "Cz"])
        is mirror_order(["Cz", "Pz"])
        is mirror_order(["E1", "E2"])
        is None
    )


def test_the_balance_term_charges_for_collapsed_predictions_only():
    assert collapse(20 * torch.eye(4)) == pytest.approx(0, abs=1e-5)
    assert collapse(20 * torch.eye(4)[[0, 0, 0, 0]]) == pytest.approx(np.log(4), abs=1e-5)


@pytest.mark.parametrize("decoder", [classical.Tangent, classical.FilterBankCsp])
def test_classical_decoders_decode_even_without_full_rank(decoder):
    trials = replace(
        everyone(), signals=everyone().signals - everyone().signals.mean(axis=1, keepdims=True)
    )
    known, scored = split(trials, "within", "1")
    assert np.mean(decoder.fit(known).decisions(scored.signals)[0] == scored.labels) > 0.7


def test_any_braindecode_model_trains_through_the_plain_path():
    _, others, scored = trained()
    network = training("ATCNet", **BRIEF).train(others.take(slice(16)), 0)
    torch.testing.assert_close(
        network.logits(scored.signals[:4]), network.stock(torch.tensor(scored.signals[:4]))
    )


def test_correlation_maps_find_a_planted_channel_and_band():
    trials = replace(
        everyone().take(slice(96)),
        signals=np.random.default_rng(0).normal(size=(96, 7, 400)).astype(np.float32),
    )

    def planted(signals):
        alpha = (
            torch.fft.rfft(signals[:, trials.channels.index("CP4")])[:, 36:48]
            .abs()
            .square()
            .mean(1)
            .log()
        )
        return torch.stack([alpha, 0 * alpha], 1)

    maps = (
        explain.correlation_maps(planted, trials, 0)
        .set_index(["class", "channel", "band"])
        .correlation
    )
    assert (maps.idxmax(), maps.idxmin()) == (
        ("left_hand", "CP4", "alpha"),
        ("right_hand", "CP4", "alpha"),
    )
    assert maps.abs().nlargest(3).iloc[2] < maps.max() / 5


def test_a_trained_network_shows_the_simulators_motor_areas():
    network, _, scored = trained()
    alpha = (
        explain.correlation_maps(network.logits, scored, 0)
        .query("band == 'alpha'")
        .set_index(["class", "channel"])
        .correlation
    )
    assert alpha["left_hand", "C4"] < 0 < alpha["left_hand", "C3"]
    best = explain.first_filters(network, scored).query("filter == 1").dropna(subset="channel")
    assert best.channel[best.value.idxmax()] in ("C3", "C4")
    probes = explain.probes(network, scored, everyone()).set_index(["target", "layer"]).accuracy
    assert probes["class", "output"] > 0.7
    assert probes["subject", "pool_nonlin_exp"] > 0.5
