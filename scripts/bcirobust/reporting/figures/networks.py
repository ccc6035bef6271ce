"""What the motor-imagery networks look at."""

from itertools import product

import pandas as pd
from matplotlib.figure import Figure

from bcirobust.reporting.figures import scalp, theme
from bcirobust.reporting.figures.imagery import extremes
from bcirobust.reporting.figures.theme import Inputs

N_FILTERS = 4


def _first_recipe(inputs: Inputs, name: str) -> pd.DataFrame:
    table = inputs.table(name)
    return table[table.recipe == table.recipe.iloc[0]]


def _maps(table: pd.DataFrame, rows: dict[str, pd.DataFrame], detail: str) -> Figure:
    """A row of maps for each part of the table: bands, and within each the classes."""
    cells = list(product(table.band.unique(), table["class"].unique()))
    means = {
        name: part.groupby(["band", "class", "channel"]).correlation.mean()
        for name, part in rows.items()
    }
    limit = max(values.abs().max() for values in means.values())
    figure, axes = theme.panels(len(rows), len(cells), 1.3)
    for row, (name, values) in zip(axes, means.items(), strict=True):
        for panel, (band, label) in zip(row, cells, strict=True):
            scale = scalp.draw(
                panel, values[band, label].index.tolist(), values[band, label], limit
            )
            panel.set_title(f"{band}\n{label}" * (panel in axes[0]))
        row[0].set_ylabel(name)
    figure.colorbar(scale, ax=axes, label="correlation (r)", aspect=30)
    figure.suptitle(f"{table.recipe.iloc[0]}, {table.protocol.iloc[0]}; {detail}")
    return figure


def maps_by_model(inputs: Inputs) -> Figure:
    table = _first_recipe(inputs, "imagery_maps")
    return _maps(
        table,
        dict(list(table.groupby("model", sort=False))),
        theme.of_subjects(table.subject),
    )


def maps_by_subject(inputs: Inputs) -> Figure:
    table, ends = _first_recipe(inputs, "imagery_maps"), extremes(inputs.table("imagery_scores"))
    rows = {
        f"{rank}: subject {subject}": table[table.subject == subject]
        for subject, rank in ends.items()
    }
    return _maps(table, rows, f"mean of {', '.join(table.model.unique())}")


def filters(inputs: Inputs) -> Figure:
    table, subject = (
        _first_recipe(inputs, "imagery_filters"),
        list(extremes(inputs.table("imagery_scores")))[-1],
    )
    table = table[(table.subject == subject) & (table["filter"] <= N_FILTERS)]
    models, look = table.groupby("model", sort=False), theme.line_styles(table["filter"])
    figure, axes = theme.panels(len(models), 1 + N_FILTERS, 1.7, width_ratios=[2] + [1] * N_FILTERS)
    for (response, *patterns), (model, own) in zip(axes, models, strict=True):
        for panel, (rank, one) in zip(patterns, own.groupby("filter"), strict=False):
            spectrum, pattern = one[one.hertz <= 45], one.dropna(subset="channel")
            response.plot(
                spectrum.hertz,
                spectrum.value,
                label=f"filter {rank}",
                markevery=(rank, 8),
                **look[rank],
            )
            scale = scalp.draw(panel, pattern.channel.tolist(), pattern.value, 1)
            panel.set_title(f"filter {rank}\nη² {one.separation.iloc[0]:.2f}")
        response.set(title=model, ylabel="gain, over its peak", ylim=(0, 1.05))
    axes[-1, 0].set_xlabel("frequency (Hz)")
    figure.colorbar(scale, ax=axes, label="pattern, over its peak", aspect=30)
    figure.suptitle(f"{table.recipe.iloc[0]}, {table.protocol.iloc[0]}; subject {subject}")
    theme.legend_below(figure)
    return figure


def layers(inputs: Inputs) -> Figure:
    table = _first_recipe(inputs, "imagery_probes")
    models, look = table.groupby("model", sort=False), theme.line_styles(table.target)
    figure, axes = theme.wrapped(len(models), height=2.3, sharey=True)
    for panel, (model, own) in zip(axes, models, strict=True):
        for target, rows in own.groupby("target", sort=False):
            panel.plot(rows.groupby("depth").accuracy.mean(), label=target, **look[target])
            colour = look[target]["color"]
            panel.axhline(
                rows.chance.mean(),
                color=colour,
                linestyle=":",
                linewidth=0.9,
                label=f"{target}: chance",
            )
        names = own.groupby("depth").layer.first()
        panel.set_xticks(names.index, names, rotation=35, ha="right")
        panel.set(title=model, ylim=(0, 1.03))
    theme.label_edges(axes, "", f"readout accuracy{theme.SHARE}")
    figure.suptitle(f"{table.recipe.iloc[0]}, {table.protocol.iloc[0]}")
    theme.legend_below(figure)
    return figure
