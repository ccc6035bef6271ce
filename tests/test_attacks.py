from dataclasses import replace

import numpy as np
import pytest
import torch

from bcirobust.evaluation.transfer import craft_on_others
from bcirobust.perturbations.templates import Templates, carried_over
from bcirobust.storage import save_record
from support import (
    attacker_score,
    craft,
    detector_of,
    facing,
    prepared,
    settings_of,
    simulated,
    spellers,
)

DEFAULTS = [("p300", "xdawn_riemann"), ("ssvep", "cca")]


@pytest.mark.parametrize(
    ("paradigm", "victim"),
    [*DEFAULTS, ("p300", "ridge_lda"), ("p300", "eegnet"), ("ssvep", "etrca")],
)
def test_margin_rises_with_energy_and_is_no_weaker_than_the_paper(paradigm, victim):
    crafting, test = spellers(paradigm, victim)
    scores = [attacker_score(test, craft(crafting, spr, steps=30)) for spr in (40, 24, 8)]
    assert scores[0] < scores[1] <= scores[2]
    assert scores[2] > 0.95
    assert scores[1] >= attacker_score(test, craft(crafting, 24, "paper"))


@pytest.mark.parametrize("attack", ["paper", "margin", "sinusoid"])
def test_ssvep_templates_meet_the_budget_inside_the_pass_band(attack):
    crafting, _ = spellers("ssvep", "cca")
    templates = craft(crafting, 25, attack, **({"steps": 5} if attack == "margin" else {}))
    spr = 10 * torch.log10(
        crafting.filtered.square().sum((1, 2)).quantile(0.5) / templates.square().sum((1, 2))
    )
    torch.testing.assert_close(spr, torch.full((6,), 25.0))
    power, hertz = (
        torch.fft.rfft(templates).abs().square().sum((0, 1)),
        torch.fft.rfftfreq(312, 1 / 250),
    )
    assert power[(hertz < 7) | (hertz > 90)].sum() < 0.02 * power.sum()


def test_the_p300_margin_template_stays_in_the_pass_band_once_placed():
    crafting, _ = spellers("p300", "xdawn_riemann")
    added = crafting.perturbed(0, craft(crafting, 25, steps=20), 7) - torch.tensor(
        crafting.trials.signals[0]
    )
    power, hertz = (
        torch.fft.rfft(added).abs().square().sum(0),
        torch.fft.rfftfreq(added.shape[1], 1 / 240),
    )
    assert power[hertz > 41].sum() < 0.02 * power.sum()


def test_a_template_crafted_over_delays_outlasts_the_plain_one():
    crafting, test = spellers("p300", "lda")
    plain, jitter = (craft(crafting, 15, attack, steps=60) for attack in ("margin", "jitter"))
    assert attacker_score(test, jitter, delay=18) > attacker_score(test, plain, delay=18) + 0.3


@pytest.mark.parametrize(("paradigm", "victim"), DEFAULTS)
def test_the_detector_catches_margin_and_the_evasive_attack_draws_fewer_alarms(paradigm, victim):
    crafting, test = spellers(paradigm, victim)
    detector = detector_of(crafting)
    watcher = detector.watching(test)
    caught, evaded = (
        detector.alarm_rate(watcher, craft(crafting, 12, a, steps=30))
        for a in ("margin", "evasive")
    )
    assert detector.alarm_rate(watcher, test.blank()) < 0.2
    assert caught > 0.8
    assert evaded < caught - 0.3


def test_a_template_crafted_on_other_people_works_on_a_new_one():
    found = simulated("ssvep", subjects=[1, 2, 3], n_classes=6, n_trials=18)
    (crafting, test), *others = (
        facing("ssvep", "cca", *prepared(found, name)[:2]) for name in found.subjects
    )
    templates = craft_on_others(
        [other for other, _ in others], crafting, 15, settings_of(crafting, steps=20)
    )
    assert attacker_score(test, templates) > 0.6


def test_stored_templates_are_in_the_recordings_unit_and_follow_channel_names(tmp_path):
    crafting, _ = spellers("p300", "lda")
    crafted, trials = torch.randn(1, 8, 30), crafting.trials
    save_record(tmp_path / "t.npz", Templates.of(crafted, trials, 25, simulated=True))
    with np.load(tmp_path / "t.npz") as stored:
        np.testing.assert_allclose(stored["templates"], crafted.numpy() * trials.scale[:, None])
        assert (stored["unit"], stored["rate"], stored["simulated"]) == ("µV", 240, True)
    torch.testing.assert_close(Templates.load(tmp_path / "t.npz").facing(crafting), crafted)
    moved = carried_over(crafted, trials, replace(trials, channels=(trials.channels[3], "T9")))
    torch.testing.assert_close(moved[0], torch.stack([crafted[0, 3], torch.zeros(30)]))
