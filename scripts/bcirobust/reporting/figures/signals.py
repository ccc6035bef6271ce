"""Speller figures that show the signal itself, before and after an attack."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import ShortTimeFFT

from bcirobust.reporting.figures import scalp, theme
from bcirobust.reporting.figures.theme import ATTACKED, CLEAN, GREY, Inputs

MAGNIFIED = 10
VERSIONS = {"clean": CLEAN, "attacked": ATTACKED}


def _story(example: Mapping[str, Any]) -> str:
    return (
        "subject {subject}, {attack} against {victim}: the user wants {user_char}, "
        "the attacker {attacker_char}; typed {clean_char}, then {attacked_char}"
    ).format(**example)


def _preferred(example: Mapping[str, Any], names: list[str], count: int) -> list[int]:
    """The paper's channels where the recording has them, topped up with others."""
    channels = example["channels"].tolist()
    return [channels.index(n) for n in dict.fromkeys(names + channels) if n in channels][:count]


def trial(inputs: Inputs) -> Figure:
    (example,) = inputs.examples
    is_p300 = "onsets" in example
    shown = (
        _preferred(example, ["F3", "F4", "Cz", "P3", "P4"], 5)
        if is_p300
        else _preferred(example, [], 9)
    )
    clean, attacked = (example[name][shown, : round(4 * example["rate"])] for name in VERSIONS)
    time, magnified = np.arange(clean.shape[1]) / example["rate"], MAGNIFIED * (attacked - clean)
    traces = np.concatenate([clean, attacked, magnified])
    spacing = np.ceil(traces.max() - traces.min())  # so that no two cross
    levels = -spacing * np.arange(len(shown))
    figure, ((both, difference),) = theme.panels(1, 2, 3.0, sharex=True, sharey=True)
    for index, level in enumerate(levels):
        both.plot(time, clean[index] + level, color=CLEAN, linewidth=2, alpha=0.35, label="clean")
        both.plot(time, attacked[index] + level, color=ATTACKED, linewidth=0.6, label="attacked")
        difference.plot(time, magnified[index] + level, color="k", linewidth=0.6)
    both.set_yticks(levels, example["channels"][shown])
    both.set(title="the trial", xlabel="time (s)", ylabel=f"channels, {spacing:g} deviations apart")
    difference.set(title=f"the difference, × {MAGNIFIED}", xlabel="time (s)")
    figure.suptitle(_story(example))
    theme.legend_below(figure)
    return figure


def erp(inputs: Inputs) -> Figure:
    (example,) = inputs.examples
    averages, rate, (channel,) = (
        example["averages"],
        example["rate"],
        _preferred(example, ["Cz"], 1),
    )
    name, time = example["channels"][channel], 1000 * np.arange(averages.shape[-1]) / rate
    differences = averages[:, 1] - averages[:, 0]
    transform = ShortTimeFFT.from_window(
        "hann",
        rate,
        round(rate / 5),
        round(rate / 5) - 2,
        mfft=round(2 * rate),
        scale_to="magnitude",
    )
    amplitudes = np.abs(transform.stft(differences[:, channel]))[:, transform.f <= 20]
    peak = (differences[0] ** 2).sum(axis=0).argmax()
    figure, axes = theme.panels(2, 3, 1.9)
    for row, version, means, amplitude, difference in zip(
        axes, VERSIONS, averages, amplitudes, differences, strict=True
    ):
        row[0].plot(time, means[1, channel], color=theme.COLOURS[2], label="target")
        row[0].plot(time, means[0, channel], color=GREY, linestyle="--", label="non-target")
        limits = 1.1 * averages[:, :, channel].min(), 1.1 * averages[:, :, channel].max()
        row[0].set(
            title=f"{version}: mean at {name}", xlabel="time (ms)", ylabel="z-score", ylim=limits
        )
        moments, hertz = 1000 * transform.t(len(time)), transform.f[transform.f <= 20]
        image = row[1].pcolormesh(
            moments, hertz, amplitude, vmin=0, vmax=amplitudes.max(), rasterized=True
        )
        row[1].set(
            title="target − non-target",
            xlabel="time (ms)",
            ylabel="frequency (Hz)",
            xlim=(0, time[-1]),
        )
        scale = scalp.draw(
            row[2], example["channels"], difference[:, peak], np.abs(differences[..., peak]).max()
        )
        row[2].set_title(f"the same at {time[peak]:.0f} ms")
    figure.colorbar(image, ax=axes[:, 1], label="amplitude (z-score)", aspect=30)
    figure.colorbar(scale, ax=axes[:, 2], label="z-score", aspect=30)
    figure.suptitle(
        "subject {subject}, {attack} against {victim}, attacker character {attacker_char}".format(
            **example
        )
    )
    theme.legend_below(figure)
    return figure


def timeline(inputs: Inputs) -> Figure:
    (example,) = inputs.examples
    n, milliseconds = example["n_codes"], 1000 / example["rate"]
    onsets, length = (
        example["onsets"][:n] * milliseconds,
        example["template_samples"] * milliseconds,
    )
    figure, ((flashes,), (added,)) = theme.panels(2, 1, 1.1, sharex=True)
    figure.set_figwidth(theme.WIDTH)
    width = 0.8 * np.diff(onsets).min()
    flashes.bar(onsets, 0.8, width, 2, align="edge", color="#dddddd")
    flashes.bar(onsets[example["is_target"][:n]], 0.8, width, 1, align="edge", color=CLEAN)
    flashes.bar(
        onsets[example["is_attacked"][:n]],
        0.8,
        length,
        0,
        align="edge",
        color=ATTACKED,
        alpha=0.6,
        edgecolor="w",
    )
    for onset, name in zip(onsets, example["flashes"], strict=False):
        flashes.text(onset + width / 2, 2.4, name, ha="center", va="center", size=6.5)
    flashes.set_yticks([0.4, 1.4, 2.4], ["templates", "user's flashes", "flash"])
    perturbation = (example["attacked"] - example["clean"])[
        :, : example["onsets"][n - 1] + example["template_samples"]
    ]
    channel = perturbation.std(axis=1).argmax()
    added.plot(
        np.arange(perturbation.shape[1]) * milliseconds, perturbation[channel], color=ATTACKED
    )
    added.set(
        xlabel="time in the first round (ms)",
        ylabel=f"added at {example['channels'][channel]}\n(z-score)",
    )
    figure.suptitle(_story(example))
    return figure


def waveform(inputs: Inputs) -> Figure:
    (example,) = inputs.examples
    added, (channel,) = example["attacked"] - example["clean"], _preferred(example, ["POz"], 1)
    average, difference = example["average"][channel], MAGNIFIED * added[channel]
    time = np.arange(len(average)) / example["rate"]
    figure, ((user,), (attacker,)) = theme.panels(2, 1, 1.5, sharex=True)
    figure.set_figwidth(theme.WIDTH)
    user.plot(time, average, color=CLEAN, linewidth=2, label="clean")
    user.plot(time, average + added[channel], color=ATTACKED, linewidth=0.7, label="attacked")
    attacker.plot(time, difference, color="k", label=f"difference × {MAGNIFIED}")
    for panel, signal, who in ((user, average, "user"), (attacker, difference, "attacker")):
        hertz = example[f"{who}_hz"]
        wave = np.exp(2j * np.pi * hertz * time)
        fitted = np.sqrt(2) * signal.std() * (wave * np.sign(signal @ wave.conj())).real
        panel.plot(
            time, fitted, color=GREY, linestyle="--", linewidth=0.8, label="reference sinusoid"
        )
        panel.set(
            title=f"against the {who}'s {hertz:g} Hz",
            ylabel=f"{example['channels'][channel]} (deviations)",
        )
    attacker.set_xlabel("time (s)")
    figure.suptitle(
        "subject {subject}, {attack} against {victim}: the mean test trial of {user_char}".format(
            **example
        )
    )
    theme.legend_below(figure)
    return figure


def spectra(inputs: Inputs) -> Figure:
    examples = inputs.examples
    first = examples[0]
    hertz, order = first["spectra_hz"], np.unique(first["frequencies"], return_index=True)[1]
    shown = (first["band"][0] <= hertz) & (
        hertz <= min(first["band"][1], 4 * first["frequencies"].max())
    )
    mean = np.mean([example["spectra"][:, order][..., shown] for example in examples], axis=0)
    mean /= mean[0].max(axis=1, keepdims=True)
    figure, axes = theme.panels(1, 2, 2.8, sharex=True, sharey=True)
    for panel, version, amplitudes in zip(axes.flat, VERSIONS, mean, strict=True):
        image = panel.pcolormesh(
            first["frequencies"][order], hertz[shown], amplitudes.T, vmin=0, vmax=1, rasterized=True
        )
        panel.set_title(version)
    theme.label_edges(axes, "flicker frequency (Hz)", "EEG frequency (Hz)")
    figure.colorbar(image, ax=axes, label="amplitude over the clean peak", aspect=30)
    figure.suptitle(
        f"{first['attack']} against {first['victim']}, all channels, "
        + theme.of_subjects(example["subject"] for example in examples)
    )
    return figure
