"""Speller figures that are drawn from tables, alike for both paradigms."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bcirobust import access
from bcirobust.reporting.figures import theme
from bcirobust.reporting.figures.theme import Inputs
from bcirobust.reporting.tables.files import EVERYONE
from bcirobust.reporting.tables.pooling import most_repeats

MOST_KEYBOARDS = 12
SCORE_RANGE = (-0.03, 1.03)


def _repeats(frame: pd.DataFrame) -> str:
    return "" if frame.repeats.isna().all() else f", {frame.repeats.max()} repeats"


def _over_subjects(frame: pd.DataFrame) -> str:
    return theme.of_subjects(frame.subject) + _repeats(frame)


def _chance(inputs: Inputs) -> float:
    return most_repeats(inputs.table("speller_summary")).chance.mean()


def scores(inputs: Inputs) -> Figure:
    table = most_repeats(inputs.table("speller_summary"))
    shown = table[table.subject == EVERYONE] if (table.subject == EVERYONE).any() else table
    figure, axes = theme.panels(2, 1, 1.7, sharex=True)
    figure.set_figwidth(theme.WIDTH)
    for panel, who in zip(axes.flat, ("user", "attacker"), strict=True):
        theme.dots(
            panel,
            shown,
            "perturbation",
            f"{who}_score",
            "victim",
            theme.styles(shown.victim),
            shown.perturbation.unique(),
        )
        theme.mark_chance(panel, _chance(inputs))
        panel.set(ylabel=f"{who} score\n{theme.SHARE}", ylim=SCORE_RANGE)
    spr = shown.trial_spr_db.mean()
    figure.suptitle(f"{_over_subjects(table[table.subject != EVERYONE])}; trial SPR {spr:.1f} dB")
    theme.legend_below(figure)
    return figure


def _grid(axes: Axes, values: np.ndarray, labels: Any = None, size: float = 6) -> Any:
    """A matrix of scores, each cell with its value, or with its label above that."""
    image = axes.imshow(values, cmap="viridis", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(values if values.size <= 256 else []):
        if not np.isnan(value):
            text = (
                f"{value:.2f}"
                if labels is None
                else f"{labels[row * values.shape[1] + column]}\n{value:.2f}"
            )
            axes.text(
                column,
                row,
                text,
                ha="center",
                va="center",
                size=size,
                color="k" if value > 0.6 else "w",
            )
    axes.spines[:].set_visible(False)
    return image


def keyboard(inputs: Inputs) -> Figure:
    table = most_repeats(inputs.table("speller_scores")).dropna(subset="attacker_char")
    victim, attack, n_columns = table[["victim", "perturbation", "n_columns"]].iloc[0]
    table = table[(table.victim == victim) & (table.perturbation == attack)]
    if (n_subjects := table.subject.nunique()) > MOST_KEYBOARDS:
        means = table.groupby(["attacker_char", "n_characters"], sort=False).attacker_score.mean()
        table = means.reset_index().assign(
            subject=f"mean of {n_subjects}", repeats=table.repeats.iloc[0]
        )
    n_rows = -(-table.n_characters.iloc[0] // n_columns)
    figure, axes = theme.wrapped(table.subject.nunique(), height=0.33 * n_rows + 0.35)
    for panel, (subject, own) in zip(axes, table.groupby("subject", sort=False), strict=True):
        cells = np.pad(
            own.attacker_score, (0, n_rows * n_columns - len(own)), constant_values=np.nan
        )
        image = _grid(panel, cells.reshape(n_rows, n_columns), own.attacker_char.tolist())
        panel.set(title=f"subject {subject}: {own.attacker_score.mean():.2f}", xticks=[], yticks=[])
    figure.colorbar(image, ax=axes, label=f"attacker score{theme.SHARE}", aspect=30)
    figure.suptitle(f"{attack} against {victim}{_repeats(table)}")
    return figure


def delay(inputs: Inputs) -> Figure:
    table = most_repeats(inputs.table("speller_delays"))
    look = theme.line_styles(table.perturbation)
    figure, axes = theme.panels(table.victim.nunique(), 2, 1.8, sharex=True, sharey=True)
    for row, (victim, own) in zip(axes, table.groupby("victim", sort=False), strict=True):
        for panel, who in zip(row, ("attacker", "user"), strict=True):
            for attack, curve in own.groupby("perturbation", sort=False):
                mean, spread = (
                    curve.groupby("delay_ms")[[f"{who}_score", f"{who}_sd"]].mean().T.to_numpy()
                )
                delays = np.unique(curve.delay_ms)
                panel.plot(delays, mean, label=attack, **look[attack])
                panel.fill_between(
                    delays,
                    mean - spread,
                    mean + spread,
                    color=look[attack]["color"],
                    alpha=0.15,
                    lw=0,
                )
            theme.mark_chance(panel, _chance(inputs))
            panel.set(title=f"{victim}: {who} score", ylim=SCORE_RANGE)
    theme.label_edges(axes, "delay (ms)", f"score{theme.SHARE}")
    figure.suptitle(_over_subjects(table))
    theme.legend_below(figure)
    return figure


def _against_spr(inputs: Inputs, value: str, label: str) -> tuple[Figure, list[Axes], pd.DataFrame]:
    table = most_repeats(inputs.table("speller_curves"))
    rated = inputs.table("speller_summary").query("perturbation == 'none'")
    rated = rated[~rated.at_chance | rated.groupby("victim").at_chance.transform("all")]
    n_rows, table = len(table), table.merge(rated[["subject", "victim", "repeats"]])
    is_partial = len(table) < n_rows
    look = theme.line_styles(table.perturbation)
    figure, axes = theme.wrapped(table.victim.nunique(), sharex=True, sharey=True)
    for panel, (victim, own) in zip(axes, table.groupby("victim", sort=False), strict=True):
        for attack, curve in own.groupby("perturbation", sort=False):
            panel.plot(
                curve.groupby("trial_spr_db")[value].mean(),
                label=attack,
                markersize=3,
                **look[attack],
            )
        given = access.least(own.access)
        caveat = f"\n{given} only" * (given != access.GRADIENTS) + ": weak evidence" * (
            given in access.WEAK
        )
        panel.set(title=victim + caveat, ylim=SCORE_RANGE)
    theme.label_edges(axes, "trial SPR (dB); weaker →", label)
    figure.suptitle(_over_subjects(table) + "; those at chance are left out" * is_partial)
    return figure, axes, table


def curves(inputs: Inputs) -> Figure:
    figure, axes, table = _against_spr(inputs, "takeover", f"takeover{theme.SHARE}")
    for panel, (_, own) in zip(axes, table.groupby("victim", sort=False), strict=True):
        panel.grid(linewidth=0.3)
        if len(proved := own.dropna(subset="takeover_ceiling")):
            by_attack = proved.groupby(["trial_spr_db", "perturbation"])
            best = by_attack.takeover.mean().groupby("trial_spr_db").max()
            ceiling = proved.groupby("trial_spr_db").takeover_ceiling.mean()
            panel.plot(ceiling, color="k", linewidth=0.6, label="proved ceiling", zorder=1)
            panel.fill_between(
                best.index,
                best,
                ceiling,
                color=theme.GREY,
                alpha=0.3,
                lw=0,
                label="between attack and proof",
            )
    theme.legend_below(figure)
    return figure


def detector(inputs: Inputs) -> Figure:
    figure, axes, table = _against_spr(inputs, "detection_rate", "alarms (share of windows)")
    for panel, (_, own) in zip(axes, table.groupby("victim", sort=False), strict=True):
        panel.axhline(
            own.false_alarm_rate.mean(), color=theme.GREY, linestyle=":", label="false alarms"
        )
    theme.legend_below(figure)
    return figure


def transfer(inputs: Inputs) -> Figure:
    table = most_repeats(inputs.table("speller_transfer"))
    victim = table.victim.iloc[0]
    matrices = {
        ("subject", f"between subjects\n{victim}"): table[
            (table.victim == victim) & (table.source_victim == victim)
        ],
        ("victim", f"between victims\n{theme.of_subjects(table.subject)}"): table[
            table.source_subject == table.subject
        ],
    }
    several = {labels: rows for labels, rows in matrices.items() if rows[labels[0]].nunique() > 1}
    figure, axes = theme.panels(1, len(several) or 2, 2.9)
    for panel, ((key, title), rows) in zip(axes.flat, (several or matrices).items(), strict=True):
        names = list(rows[key].unique())
        sources = [*names, *(name for name in rows[f"source_{key}"].unique() if name not in names)]
        matrix = rows.pivot_table("takeover", f"source_{key}", key).reindex(sources, columns=names)
        size = float(np.clip(70 / len(sources), 3, 7))
        image = _grid(panel, matrix.to_numpy(), size=min(size, 6))
        slanted: dict[str, Any] = {"rotation": 35, "ha": "right"} if key == "victim" else {}
        panel.set_xticks(range(len(names)), names, size=size, **slanted)
        panel.set_yticks(range(len(sources)), sources, size=size)
        panel.set(title=title, xlabel=f"attacked {key}", ylabel="crafted on")
    figure.colorbar(image, ax=axes, label=f"takeover{theme.SHARE}", aspect=30)
    figure.suptitle(f"margin at {table.trial_spr_db.mean():.1f} dB{_repeats(table)}")
    return figure
