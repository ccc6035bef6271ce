"""Training: one step, stacked seeds, and a whole leave-one-out fold."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import mne
import numpy as np
import torch
from braindecode import EEGClassifier
from braindecode.preprocessing import exponential_moving_standardize
from braindecode.training import CroppedLoss
from skorch.callbacks import LRScheduler
from torch import Tensor
from torch.nn import functional as F

import bcirobust as br
import peers
from bcirobust.networks.network import Blueprint, Network
from bcirobust.networks.stack import Stack
from bcirobust.recipes import RECIPES
from bcirobust.recordings.discovery import by_pattern
from timing import agreement, measure, row

MODELS = ("eegnet", "shallow", "deep4")
THESIS = RECIPES["thesis"]


def _blueprint(model: str, n_channels: int, cropped: bool) -> Blueprint:
    shape = {"n_chans": n_channels, "n_outputs": 2, "n_times": 1000, "sfreq": 250}
    return Blueprint(
        model, shape | (THESIS["networks"][model]["arguments"] if cropped else {}), cropped
    )


def _step(
    model: torch.nn.Module, forward: Callable[[Tensor], Tensor], signals: Tensor
) -> Callable[[], None]:
    optimiser = torch.optim.AdamW(model.train().parameters(), fused=True)
    labels = torch.arange(signals.shape[:-2].numel()) % 2

    def step() -> None:
        optimiser.zero_grad()
        F.cross_entropy(forward(signals).flatten(0, -2), labels).backward()
        optimiser.step()

    return step


def train_step() -> Iterator[dict[str, Any]]:
    for model, n_channels, cropped in product(MODELS, (3, 22), (False, True)):
        network, signals = (
            Network(_blueprint(model, n_channels, cropped)),
            torch.randn(64, n_channels, 1000),
        )
        stock = partial(peers.stock_logits, network.stock)
        difference = agreement(
            network.logits(signals[:8]).softmax(1), stock(signals[:8]).detach().softmax(1)
        )
        calls = (3, 2) if cropped and model != "eegnet" else (15, 5)  # timed, and to warm up
        ours, peer = (measure(_step(network, side, signals), *calls) for side in (network, stock))
        case = f"{model}, {n_channels} channels, {'cropped' if cropped else 'whole trial'}"
        yield row("train_step", case, "braindecode", ours, peer, difference)


def stacked_seeds() -> Iterator[dict[str, Any]]:
    for model in MODELS:
        networks, signals = (
            [Network(_blueprint(model, 22, False), s) for s in range(3)],
            torch.randn(3, 64, 22, 1000),
        )
        stack = Stack(networks)
        ours = measure(_step(stack, stack, signals), 3, 1)
        peer = measure(_step(networks[0], networks[0], signals[0]), 3, 1)
        yield row(
            "stacked_seeds", f"{model}, 3 seeds", "our own, one by one", ours, peer, np.nan, 1 / 3
        )


def loso_fold() -> Iterator[dict[str, Any]]:
    """Subject 1 is held out. The two sides draw other lots, so `difference` is that of accuracy."""
    with tempfile.TemporaryDirectory() as scratch:
        recordings = os.environ.get("BCIROBUST_RECORDINGS")
        folder, data = (
            (Path(recordings, "graz_2b"), "graz_2b")
            if recordings
            else (_noise(Path(scratch)), "noise")
        )
        pattern = str(folder / "sub-{subject}_ses-{session}-epo.fif")
        for model in MODELS:
            ours, peer = (
                measure(partial(side, model, pattern)) for side in (_our_fold, _braindecode_fold)
            )
            yield row(
                "loso_fold",
                f"{model}, {data}",
                "braindecode",
                ours,
                peer,
                abs(ours.result - peer.result),
            )


def _our_fold(model: str, pattern: str) -> float:
    first, *others = (
        br.prepare(pattern, paradigm="imagery", subject=name, test_sessions=[4, 5])
        for name in by_pattern(pattern)
    )
    training = [part for parts in others for part in parts]
    brief = {"thesis": {"epochs_across": 2}}
    decoder = br.fit(model, training, recipe="thesis", recipe_settings=brief, device="cpu")
    return float(br.score(decoder, first[1]).accuracy[0])


def _braindecode_fold(model: str, pattern: str) -> float:
    """As in braindecode's tutorial on cropped decoding, with no validation pass between epochs."""

    def session(path: str) -> tuple[Any, Any]:
        epochs = mne.read_epochs(path, verbose="error").filter(4, 38, method="iir", verbose="error")
        signal = exponential_moving_standardize(np.hstack(epochs.get_data(units="uV")), 1e-3, 1000)
        return np.stack(np.split(signal, len(epochs), axis=1)).astype("float32"), epochs.events[
            :, 2
        ] - 1

    files, settings = by_pattern(pattern), THESIS["networks"][model]
    training = [
        session(file.path) for subject, own in files.items() if subject != "1" for file in own
    ]
    test = [session(file.path) for file in files["1"] if file.session in "45"]
    (x, y), (new_x, new_y) = (
        map(np.concatenate, zip(*part, strict=True)) for part in (training, test)
    )
    classifier = EEGClassifier(
        _blueprint(model, 3, cropped=True).build(),
        cropped=True,
        criterion=CroppedLoss,
        criterion__loss_function=F.cross_entropy,
        optimizer=torch.optim.AdamW,
        optimizer__lr=settings["learning_rate"],
        optimizer__weight_decay=settings["weight_decay"],
        train_split=None,
        batch_size=64,
        callbacks=[("schedule", LRScheduler("CosineAnnealingLR", T_max=2))],
        classes=[0, 1],
        verbose=0,
    )
    return float(np.mean(classifier.fit(x, y, epochs=2).predict(new_x) == new_y))


def _noise(folder: Path) -> Path:
    """Files of graz_2b's shapes, for timing where the recordings are not at hand."""
    rng, info = np.random.default_rng(0), mne.create_info(["C3", "Cz", "C4"], 250, "eeg")
    events = np.c_[1000 * np.arange(120), np.zeros(120, int), np.arange(120) % 2 + 1]
    for subject, session in product(range(1, 7), range(1, 6)):
        epochs = mne.EpochsArray(rng.normal(0, 1e-5, (120, 3, 1000)), info, events, verbose="error")
        epochs.save(folder / f"sub-{subject}_ses-{session}-epo.fif", verbose="error")
    return folder
