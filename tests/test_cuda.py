"""Every decoder and attack on a GPU, against the processor."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import bcirobust as br
from bcirobust.registry import ATTACKS, VICTIMS
from my_lab import PowerNet, csp_lda, svm, xdawn_mdm
from support import snakemake, write_config

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")

SIZES = {
    "p300": {"n_channels": 8, "n_trials": 20, "n_repeats": 5},
    "ssvep": {"n_classes": 4, "n_trials": 80, "calibration_blocks": 10},
    "imagery": {"n_channels": 7, "n_trials": 192},
}
BRIEFLY = {"budgets_db": [5, 15, 25], "steps": 20}
SHORT_RECIPE = {"tuned": {"epochs_within": 1, "epochs_across": 1, "min_steps": 120}}


class Flat(nn.Module):
    def __init__(self, n_channels, n_samples, n_classes):
        super().__init__()
        self.readout = nn.Linear(n_channels * n_samples, n_classes)

    def forward(self, microvolts):
        return self.readout(microvolts.flatten(1) / 10)


@cache
def trials(paradigm):
    return br.prepare(source="simulated", paradigm=paradigm, subjects=[1], **SIZES[paradigm])


def n_allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0)


def assert_attacked_alike(decoder, train, test, **settings):
    """Rounding sends an optimiser another way, so the two agree only roughly."""
    on_processor = br.attack(decoder, train, test, device="cpu", **settings)
    before = n_allocations()
    on_gpu, again = (br.attack(decoder, train, test, device="cuda", **settings) for _ in range(2))
    assert n_allocations() > before + 100
    assert on_gpu.takeover.max() > 0.5
    np.testing.assert_allclose(on_gpu.takeover, on_processor.takeover, atol=0.1)
    pd.testing.assert_frame_equal(again, on_gpu, check_exact=True)


@pytest.mark.parametrize(
    ("paradigm", "victim"),
    [(paradigm, victim) for paradigm, victims in VICTIMS.items() for victim in victims]
    + [("p300", xdawn_mdm), ("p300", Flat), ("ssvep", svm), ("ssvep", Flat)],
)
def test_a_speller_meets_every_attack_as_on_the_processor(paradigm, victim):
    train, test = trials(paradigm)
    attacks = list(ATTACKS[paradigm]) if isinstance(victim, str) else ["paper", "margin"]
    assert_attacked_alike(br.fit(victim, train), train, test, attacks=attacks, **BRIEFLY)


@pytest.mark.parametrize("model", ["eegnet", "shallow", "deep4", "ensemble", PowerNet])
def test_a_network_learns_the_same_twice_and_opens_on_the_processor(model, tmp_path):
    train, test = trials("imagery")
    before = n_allocations()
    decoder, again = (br.fit(model, train, device="cuda") for _ in range(2))
    assert n_allocations() > before + 100
    on_gpu = decoder.predict(test)
    assert np.mean(on_gpu.predicted == on_gpu.label) > 0.6
    pd.testing.assert_frame_equal(again.predict(test), on_gpu, check_exact=True)
    decoder.save(tmp_path / "decoder.pt")
    opened = br.load(tmp_path / "decoder.pt")
    assert opened.classifier.device.type == "cpu"
    np.testing.assert_allclose(opened.predict(test).confidence, on_gpu.confidence, atol=1e-4)
    if model != "ensemble":  # which is always attacked on the processor
        assert_attacked_alike(opened, train, test, budgets_db=[0, 15, 30], steps=10)


def test_an_estimator_for_imagery_is_attacked_beside_a_gpu():
    train, test = trials("imagery")
    decoder = br.fit(csp_lda, train)
    found = [
        br.attack(decoder, train, test, device=device, budgets_db=[0, 30], steps=10).takeover
        for device in ("cpu", "cuda")
    ]
    np.testing.assert_allclose(*found, atol=0.1)


def test_it_leaves_the_callers_lots_on_the_gpu_alone():
    lots = torch.cuda.get_rng_state()
    br.fit("eegnet", trials("imagery")[0], device="cuda", recipe_settings=SHORT_RECIPE, seed=5)
    assert torch.equal(lots, torch.cuda.get_rng_state())


def test_the_demo_runs_there_with_its_seeds_stacked(tmp_path):
    imagery = {"seeds": [0, 1], "stack_seeds": True}
    write_config(tmp_path, {"device": "cuda", "studies": {"demo": {"imagery": imagery}}})
    snakemake(tmp_path, "demo")
    tables = tmp_path / "results/demo/tables"
    assert pd.read_parquet(tables / "imagery_scores.parquet").accuracy.mean() > 0.6
    assert pd.read_parquet(tables / "speller_robustness.parquet").optimiser_ok.all()
