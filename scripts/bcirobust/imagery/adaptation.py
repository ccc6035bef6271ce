"""Updating a network online, from the unlabelled trials that came before the current one."""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from bcirobust.arrays import FloatArray
from bcirobust.decoders.classifier import TorchClassifier
from bcirobust.imagery.training import collapse
from bcirobust.imagery.trials import NormalisedTrials, stretches

FIRST_UPDATE, EVERY, MEMORY = 16, 8, 64


def predict_online(network: TorchClassifier, trials: NormalisedTrials, rate: float) -> FloatArray:
    """Class probabilities. Each person's session starts again from the trained network."""
    probabilities = np.empty((len(trials), len(trials.classes)), np.float32)
    for subject in np.unique(trials.subjects):
        own = np.flatnonzero(trials.subjects == subject)
        for members in stretches(trials.sessions[own], trials.is_test[own]):
            signals = torch.as_tensor(trials.signals[own[members]], device=network.device)
            probabilities[own[members]] = _run_through(copy.deepcopy(network), signals, rate)
    return probabilities


def _run_through(network: TorchClassifier, signals: Tensor, rate: float) -> FloatArray:
    """Information maximisation: sure of each trial, yet spread over the classes."""
    optimiser = torch.optim.Adam(network.parameters(), rate, fused=True)
    probabilities = []
    for start in range(0, len(signals), EVERY):
        if start >= FIRST_UPDATE:
            for module in network.train().modules():
                if isinstance(module, nn.Dropout):
                    module.eval()
            logits = network(signals[max(0, start - MEMORY) : start])
            entropy = -(logits.softmax(1) * logits.log_softmax(1)).sum(1).mean()
            optimiser.zero_grad()
            (entropy + collapse(logits)).backward()
            optimiser.step()
        probabilities.append(network.probabilities(signals[start : start + EVERY]))
    return np.concatenate(probabilities)
