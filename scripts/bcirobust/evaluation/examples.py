"""Signals before and after an attack, for the figures that show how little there is to see."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from bcirobust.speller.p300.speller import P300Speller
from bcirobust.speller.speller import Speller
from bcirobust.speller.ssvep.speller import SsvepSpeller


def _example(speller: Speller[Any], templates: Tensor) -> tuple[int, int, dict[str, Any]]:
    """The first trial that is right when clean and taken over when attacked, else the first."""
    trials = speller.trials
    before = speller.clean()[-1]
    clean, attacked = before.typed[:, 0], speller.attacked(templates)[-1].typed
    labels, attackers = trials.labels[before.members], np.arange(len(trials.characters))
    taken = (attacked == attackers) & (attackers != labels[:, None])
    trial, attacker = np.unravel_index(
        np.argmax(taken * (1 + (clean == labels))[:, None]), taken.shape
    )
    keys = trials.characters
    return (
        int(np.arange(len(trials))[before.members][trial]),
        int(attacker),
        {
            "channels": trials.channels,
            "rate": trials.rate,
            "user_char": keys[labels[trial]],
            "attacker_char": keys[attacker],
            "clean_char": keys[clean[trial]],
            "attacked_char": keys[attacked[trial, attacker]],
        },
    )


@torch.no_grad()
def p300(speller: P300Speller, templates: Tensor) -> dict[str, Any]:
    """Figures 3 and 7. `averages` is (clean or attacked, other or target, channels, samples)."""
    trials = speller.trials
    trial, attacker, facts = _example(speller, templates)
    sums, steps = (
        np.zeros((2, 2, len(trials.channels), trials.epoch_samples)),
        np.arange(trials.epoch_samples),
    )
    for index, is_target in enumerate(trials.is_target):
        versions = (
            trials.signals[index],
            speller.perturbed(index, templates, attacker).cpu().numpy(),
        )
        for total, signal in zip(sums, versions, strict=True):
            epochs = signal[:, trials.onsets[index, :, None] + steps]
            total += [epochs[:, ~is_target].sum(axis=1), epochs[:, is_target].sum(axis=1)]
    codes = trials.codes[trial]
    return facts | {
        "clean": trials.signals[trial],
        "attacked": speller.perturbed(trial, templates, attacker).cpu().numpy(),
        "averages": sums / np.bincount(trials.is_target.ravel())[:, None, None],
        "onsets": trials.onsets[trial],
        "flashes": [trials.code_names[code] for code in codes],
        "is_target": trials.is_target[trial],
        "is_attacked": trials.lit[codes, attacker],
        "template_samples": templates.shape[-1],
        "n_codes": trials.n_codes,
    }


@torch.no_grad()
def ssvep(speller: SsvepSpeller, templates: Tensor) -> dict[str, Any]:
    """Figure 5. The spectra are (clean or attacked, characters, frequencies)."""
    trials, clean = speller.trials, speller.filtered.cpu().numpy()
    trial, attacker, facts = _example(speller, templates)
    added = (templates @ speller.filter).cpu().numpy()
    # As in the paper, each frequency's trials meet one attacker character, drawn once.
    drawn = np.random.default_rng(0).integers(len(added), size=len(added))
    size = round(5 * trials.rate)
    spectra = np.abs(np.fft.rfft([clean, clean + added[drawn[trials.labels]]], size)).mean(axis=2)
    members = trials.labels == np.arange(len(added))[:, None]
    return facts | {
        "clean": clean[trial],
        "attacked": clean[trial] + added[attacker],
        "average": clean[members[trials.labels[trial]]].mean(axis=0),
        "user_hz": trials.frequencies[trials.labels[trial]],
        "attacker_hz": trials.frequencies[attacker],
        "frequencies": trials.frequencies,
        "band": trials.band,
        "spectra": members / members.sum(axis=1, keepdims=True).clip(1) @ spectra,
        "spectra_hz": np.fft.rfftfreq(size, 1 / trials.rate),
    }
