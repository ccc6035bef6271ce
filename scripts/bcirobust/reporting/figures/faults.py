"""What everyday faults cost, alike for all paradigms."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bcirobust.reporting.figures import scalp, theme
from bcirobust.reporting.figures.theme import Inputs
from bcirobust.reporting.tables.faults import loss, rated

LEAST_LIMIT = 10
"""In points, so that trifling losses look so."""


def _named(table: pd.DataFrame, joint: str) -> pd.DataFrame:
    details = (joint + table.recipe + ", " + table.protocol).fillna("")
    return table.assign(
        name=table.decoder + details + np.where(table.at_chance, " (at chance)", "")
    )


def _measure(table: pd.DataFrame) -> str:
    return "points of flash AUC lost" if table.paradigm.iloc[0] == "p300" else "points lost"


def faults(inputs: Inputs) -> Figure:
    table = inputs.table("fault_summary")
    table = _named(table, ": ")
    names, kinds = list(table.name.unique()), list(table.fault.unique())
    table = table.assign(
        row=table.name.map(names.index),
        column=3 * table.fault.map(kinds.index) + table.severity - 1,
    )
    points = 100 * table.pivot(index="row", columns="column", values="loss")
    limit = np.nanmax([LEAST_LIMIT, points.abs().max(axis=None)])
    figure, ((panel,),) = theme.panels(1, 1, 0.9 + 0.26 * len(names))
    figure.set_figwidth(theme.WIDTH + 0.8)
    image = panel.imshow(points, cmap=scalp.COLOUR_MAP, vmin=-limit, vmax=limit, aspect="auto")
    for cell in table.itertuples():
        if str(cell.reason).startswith("stops"):
            text = "×"
        else:
            text = "·" if np.isnan(cell.loss) else f"{100 * cell.loss:z.0f}"
        colour = "w" if abs(100 * cell.loss) > 0.6 * limit else "k"
        panel.text(cell.column, cell.row, text, ha="center", va="center", size=6, color=colour)
    panel.vlines(
        3 * np.arange(1, len(kinds)) - 0.5, -0.5, len(names) - 0.5, color="k", linewidth=0.5
    )
    panel.set_xticks(range(3 * len(kinds)), [1, 2, 3] * len(kinds), size=6)
    panel.secondary_xaxis("top").set_xticks(3 * np.arange(len(kinds)) + 1, kinds, size=7)
    panel.set_yticks(range(len(names)), names, size=7)
    panel.set_xlabel("severity")
    figure.colorbar(image, ax=panel, label=_measure(table).replace(" of ", " of\n"), aspect=15)
    return figure


def electrodes(inputs: Inputs) -> Figure:
    table = rated(inputs.table("fault_electrodes"))
    table = _named(table.assign(points=100 * loss(table)), "\n")
    means = table.groupby(["name", "channel"], sort=False).points.mean(skipna=False)
    limit, names = np.nanmax([LEAST_LIMIT / 5, means.abs().max()]), table.name.unique()
    figure, axes = theme.wrapped(len(names), 4, 2.2)
    for panel, name in zip(axes, names, strict=True):
        own = means[name]
        scale = scalp.draw(panel, own.index.tolist(), own.fillna(limit), limit)
        if own.isna().any():
            worst = f"stops without {own.index[own.isna()][0]}"
        else:
            worst = f"most at {own.idxmax()}: {own.max():.1f}" if own.max() > 0 else "no loss"
        panel.set_title(f"{name}\n{worst}")
    figure.colorbar(scale, ax=axes, label=_measure(table), aspect=20)
    return figure
