import copy

import braindecode.models
import numpy as np
import pytest
import torch
from torch.nn import functional as F

import peers
from bcirobust.errors import InputError
from bcirobust.networks import layers
from bcirobust.networks.network import Blueprint, Network
from bcirobust.networks.stack import Stack
from support import recipe, training

MODELS = ["eegnet", "shallow", "deep4"]
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def build(model, style, seed=0, **changes):
    """`style` is a recipe's name, or `stock` for braindecode's defaults on whole trials."""
    arguments = {} if style == "stock" else recipe(style).networks[model].arguments
    shape = {
        "n_chans": 5,
        "n_outputs": 3,
        "n_times": 400 if style == "tuned" else 700,
        "sfreq": 250,
    }
    network = Network(Blueprint(model, shape | arguments | changes, dense=style == "thesis"), seed)
    with torch.no_grad():  # off the initial ones and zeros, with some batch-norm gains below zero
        for weights in network.parameters():
            weights += torch.randn_like(weights) * (0.7 if weights.ndim == 1 else 0.02)
    return network, torch.randn(6, 5, shape["n_times"]) + 0.3


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("style", ["stock", "thesis", "tuned"])
@pytest.mark.parametrize("model", MODELS)
def test_outputs_gradients_and_batch_norm_statistics_equal_the_stock_modules(model, style, device):
    network, signals = build(model, style, drop_prob=0)
    network, signals = network.double().to(device), signals.double().to(device)
    stock, labels = copy.deepcopy(network.stock), torch.arange(6, device=device) % 3
    ours, theirs = network(signals), peers.stock_logits(stock, signals)
    torch.testing.assert_close(ours, theirs)
    for logits in (ours, theirs):
        F.cross_entropy(logits, labels).backward()
    torch.testing.assert_close(
        *({n: p.grad for n, p in module.named_parameters()} for module in (network.stock, stock))
    )
    torch.testing.assert_close(network.stock.state_dict(), stock.state_dict())
    torch.testing.assert_close(network.logits(signals), peers.stock_logits(stock.eval(), signals))


@pytest.mark.parametrize("batch", [1, 6])
@pytest.mark.parametrize("style", ["thesis", "tuned"])
@pytest.mark.parametrize("model", MODELS)
def test_the_gradient_that_an_attack_follows_equals_the_stock_modules(model, style, batch):
    network, signals = build(model, style)
    network, signals = network.double().eval(), signals[:batch].double().requires_grad_()
    ours, theirs = network(signals), peers.stock_logits(network.stock, signals)
    torch.testing.assert_close(
        *(torch.autograd.grad(logits.square().sum(), signals) for logits in (ours, theirs))
    )


@pytest.mark.parametrize("kernel_length", [2, 33])
def test_eegnet_trains_with_the_shortest_kernel_and_an_odd_one(kernel_length):
    network, signals = build("eegnet", "thesis", drop_prob=0, kernel_length=kernel_length)
    network, signals = network.double(), signals.double()
    stock = copy.deepcopy(network.stock)
    torch.testing.assert_close(network(signals), peers.stock_logits(stock, signals))


@pytest.mark.parametrize("style", ["thesis", "tuned"])
@pytest.mark.parametrize("model", MODELS)
def test_a_checkpoint_loads_into_stock_braindecode_and_predicts_the_same(model, style, tmp_path):
    network, signals = build(model, style)
    network(signals)
    torch.save(network.checkpoint(), tmp_path / "model.pt")
    stored = torch.load(tmp_path / "model.pt", weights_only=True)
    stock = getattr(braindecode.models, stored["class_name"])(**stored["arguments"])
    if stored["dense"]:
        stock.to_dense_prediction_model()
    stock.load_state_dict(stored["state_dict"])
    torch.testing.assert_close(
        peers.stock_logits(stock.eval(), signals), network.logits(signals), atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize(
    ("model", "is_crop"), [("shallow", True), ("deep4", True), ("eegnet", False)]
)
def test_dense_outputs_are_crops_except_in_padded_eegnet_whose_checkpoint_is_the_dense_network(
    model, is_crop
):
    network, signals = build(model, "thesis")
    plain = Blueprint(model, network.blueprint.arguments).build()
    plain.load_state_dict(network.stock.state_dict())
    dense, crop = network.stock.eval()(signals)[..., 7], plain.eval()(signals[..., 7:])[..., 0]
    assert torch.allclose(dense, crop, atol=1e-3) == is_crop
    assert network.checkpoint()["dense"]


@pytest.mark.parametrize("p", [0.125, 0.5, 0.3])
def test_dropout_drops_its_share_and_keeps_the_mean(p):
    torch.manual_seed(0)
    dropped = layers.dropout(torch.nn.Dropout(p), layers.as_maps(torch.ones(64, 16, 501)))
    assert (dropped == 0).float().mean() == pytest.approx(p, abs=0.003)
    assert dropped.mean() == pytest.approx(1, abs=0.006)


def test_an_argument_that_the_fast_pass_does_not_know_selects_the_stock_pass():
    network, signals = build("shallow", "stock", pool_mode="max")
    torch.testing.assert_close(network.logits(signals), network.stock(signals))


def test_a_window_below_the_receptive_field_is_refused_with_the_minimum():
    with pytest.raises(InputError, match=r"at least 441 samples \(1.76 s\) and has 400"):
        build("deep4", "stock", n_times=400)


@pytest.mark.parametrize("n_seeds", [1, 2])
@pytest.mark.parametrize("model", MODELS)
def test_stacked_networks_learn_as_each_would_alone(model, n_seeds):
    networks, signals = zip(
        *(build(model, "tuned", seed, drop_prob=0) for seed in range(n_seeds)), strict=True
    )
    alone, stack = copy.deepcopy(networks), Stack(networks)
    for module, batch in [(stack, torch.stack(signals)), *zip(alone, signals, strict=True)]:
        training(balance=1).loss(
            module(batch), (torch.arange(6) % 3).expand(batch.shape[:-2])
        ).backward()
        torch.optim.SGD(module.parameters(), 0.01).step()
    stack.unstack()
    for stacked, single in zip(networks, alone, strict=True):
        for ours, theirs in zip(
            stacked.state_dict().values(), single.state_dict().values(), strict=True
        ):
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_each_class_gets_its_gradient_from_one_forward_pass(model):
    network, signals = build(model, "tuned")
    network, signals = network.double().eval(), signals[:2].double()
    _, pull_back = torch.func.vjp(network, signals)
    expected = torch.autograd.functional.jacobian(lambda x: network.stock(x).sum(0), signals)
    for weights, gradient in zip(torch.eye(3).double(), expected, strict=True):
        torch.testing.assert_close(pull_back(weights.expand(2, 3))[0], gradient)
