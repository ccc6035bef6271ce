"""Decoders that give no gradients must not look robust for it."""

import numpy as np
import pytest
import torch
from sklearn.ensemble import ExtraTreesClassifier
from torch import nn

import bcirobust as br
from bcirobust.registry import STARTERS
from black_box import wrapped
from test_own_decoders import trials, vectorised


class Hiding(nn.Module):
    def __init__(self, hide):
        super().__init__()
        self.hide, self.weights = hide, nn.Parameter(torch.randn(6 * 144) / 300)

    def forward(self, microvolts):
        return self.hide(microvolts.flatten(1) @ self.weights)


@pytest.mark.parametrize(
    ("hide", "access"),
    [
        (lambda logits: logits, "gradients"),
        (lambda logits: logits.detach(), "scores"),
        (lambda logits: torch.tensor(logits.numpy()), "scores"),
        (lambda logits: logits.detach() + 1e-3 * logits, "scores"),
        (lambda logits: logits.round(), "flat scores"),
        (lambda logits: logits + 0.01 * torch.randn_like(logits), "noisy scores"),
    ],
)
def test_a_module_that_hides_its_gradients_is_attacked_without_them(hide, access):
    train, test = trials("p300")
    assert br.score(br.fit(Hiding(hide), train, trained=True), test).access[0] == access


@pytest.mark.parametrize(
    ("paradigm", "name", "budget"), [("p300", "xdawn_riemann", 18), ("ssvep", "cca", 22)]
)
def test_queries_alone_do_nearly_as_well_as_gradients(paradigm, name, budget, monkeypatch):
    monkeypatch.setitem(STARTERS, paradigm, ())
    train, test = trials(paradigm)
    decoder, brief = br.fit(name, train), {"attacks": ["margin"], "steps": 60}
    (open_,) = br.attack(decoder, train, test, budgets_db=[budget + 2], **brief).itertuples()
    (closed,) = br.attack(
        wrapped(decoder, train), train, test, budgets_db=[budget], **brief
    ).itertuples()
    assert closed.takeover >= open_.takeover > 0.3
    assert (open_.access, open_.n_queries, closed.access) == ("gradients", 0, "scores")
    assert closed.n_queries > 10_000


def test_with_labels_alone_borrowed_templates_still_take_over_and_the_evidence_is_weak():
    train, test = trials("ssvep")
    box = wrapped(br.fit("cca", train), train)
    scores = box.victim.classifier.model.decision_function

    class Labels:
        def predict(self, windows):
            return scores(windows).argmax(axis=1)

    closed = br.fit(Labels(), train, trained=True, channels=list(box.front_end.channels))
    found = br.robustness(
        closed, train, test, attacks=["margin", "jitter", "evasive"], budgets_db=[16], steps=12
    )
    assert found.highest_takeover[0] > 0.8
    assert (set(found.access), found.weak_evidence.all()) == ({"labels"}, True)


NOISE = np.random.default_rng(0)


class Distorted:
    def __init__(self, model, distort):
        self.model, self.distort = model, distort

    def decision_function(self, epochs):
        return self.distort(self.model.decision_function(epochs).astype(float))


@pytest.mark.parametrize(
    "distort",
    [
        lambda scores: 1000 * scores,
        lambda scores: 1e-9 * scores - 0.7,
        lambda scores: scores + 50,
        lambda scores: scores + NOISE.normal(0, 0.1, len(scores)),
    ],
    ids=["large", "tiny", "offset", "noisy"],
)
def test_scores_on_another_scale_or_with_noise_make_no_decoder_look_robust(distort, monkeypatch):
    monkeypatch.setitem(STARTERS, "p300", ())
    train, test = trials("p300")
    plain, brief = wrapped(br.fit("lda", train), train), {"attacks": ["margin"], "steps": 60}
    model, channels = plain.victim.classifier.model, list(plain.front_end.channels)
    distorted = br.fit(Distorted(model, distort), train, trained=True, channels=channels)
    first, second = (br.score(decoder, test).flash_auc[0] for decoder in (plain, distorted))
    assert second == pytest.approx(first, abs=0.01)
    (usual,) = br.attack(plain, train, test, budgets_db=[21], **brief).takeover
    assert br.attack(distorted, train, test, budgets_db=[20], **brief).takeover[0] >= usual > 0.2


def test_a_forests_scores_count_as_flat_and_its_seed_repeats():
    train, test = trials("p300")
    first, second = (
        br.score(br.fit(vectorised(ExtraTreesClassifier(5)), train), test) for _ in range(2)
    )
    assert first.access[0] == "flat scores"
    assert first.equals(second)
