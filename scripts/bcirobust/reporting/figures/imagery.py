"""How well the motor-imagery decoders do."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bcirobust.imagery.scores import normalised_to_two
from bcirobust.reporting.figures import theme
from bcirobust.reporting.figures.theme import Inputs


def for_a_new_person(frame: pd.DataFrame) -> pd.DataFrame:
    """The first recipe's rows of `loso`, or else of the nearest protocol that was run."""
    protocol = next(p for p in ("loso", "loso_all", "within", "pooled") if p in set(frame.protocol))
    return frame[(frame.protocol == protocol) & (frame.recipe == frame.recipe.iloc[0])]


def extremes(scores: pd.DataFrame) -> dict[str, str]:
    """The best and the worst subject, by mean accuracy."""
    means = for_a_new_person(scores).groupby("subject").accuracy.mean()
    return {means.idxmin(): "worst", means.idxmax(): "best"}


def metric(name: str, inputs: Inputs) -> Figure:
    table = inputs.table("imagery_summary")
    columns = dict(list(table.groupby("dataset", sort=False)))
    if len(columns) > 1:
        means = table.groupby(["model", "recipe", "protocol"], sort=False)[f"{name}_two_class"].agg(
            ["mean", "size"]
        )
        complete = means[means["size"] == len(columns)].reset_index()
        columns["two-class mean"] = complete.rename(columns={"mean": name}).assign(
            chance=0.5, n_classes=2
        )
    protocols, look = table.protocol.unique(), theme.styles(table.recipe)
    # One dataset's protocols stand side by side; several datasets take a column each.
    cells = [(protocol, title) for protocol in protocols for title in columns]
    figure, axes = theme.wrapped(
        len(cells), len(columns) if len(columns) > 1 else 3, 1.7, sharey=True
    )
    for panel, (protocol, title) in zip(axes, cells, strict=True):
        own = columns[title][columns[title].protocol == protocol]
        theme.dots(panel, own, "model", name, "recipe", look, list(own.model.unique()) or [""])
        # The macro scores share the accuracy's chance only where the classes are even.
        if name == "accuracy" or np.allclose(own.chance * own.n_classes, 1, atol=0.05):
            theme.mark_chance(panel, own.chance.mean())
        panel.set_title(f"{title}\n{protocol}")
        panel.tick_params("x", labelrotation=45 * (len(columns) > 2))
    axes[0].set_ylim(top=1.02)
    theme.label_edges(axes, "", f"{name.replace('_', ' ')} (0 to 1)")
    theme.legend_below(figure)
    return figure


accuracy, precision, recall, f1 = (
    partial(metric, name) for name in ("accuracy", "precision", "recall", "thesis_f1")
)


def subjects(inputs: Inputs) -> Figure:
    datasets = inputs.table("imagery_scores").groupby("dataset", sort=False)
    look = theme.styles(datasets.obj.model)
    figure, axes = theme.panels(len(datasets), 1, 2.0, sharey=True)
    figure.set_figwidth(theme.WIDTH)
    for panel, (dataset, scores) in zip(axes.flat, datasets, strict=True):
        own = for_a_new_person(scores)
        table = own.groupby(["model", "subject"], sort=False)[["accuracy", "chance"]].mean()
        table = table.assign(score=normalised_to_two(table.accuracy, table.chance)).reset_index()
        names = table.groupby("subject").score.mean().sort_values().index
        theme.dots(panel, table, "subject", "score", "model", look, list(names))
        theme.mark_chance(panel, 0.5)
        panel.tick_params(
            "x", labelsize=min(8, 400 / len(names)), labelrotation=90 * (len(names) > 16)
        )
        title = f"{dataset}: {own.recipe.iloc[0]}, {own.protocol.iloc[0]}"
        panel.set(title=title, xlabel="subject", ylabel="accuracy, as two classes\n(0 to 1)")
    theme.legend_below(figure)
    return figure


def confusion(inputs: Inputs) -> Figure:
    table, ends = (
        for_a_new_person(inputs.table("imagery_predictions")),
        extremes(inputs.table("imagery_scores")),
    )
    table = table[table.is_test]
    classes, models = sorted({*table.label, *table.predicted}), table.model.unique()
    figure, axes = theme.panels(len(ends), len(models), 1.8, sharex=True, sharey=True)
    for row, (subject, rank) in zip(axes, ends.items(), strict=True):
        for panel, model in zip(row, models, strict=True):
            own = table[(table.subject == subject) & (table.model == model)]
            shares = pd.crosstab(own.label, own.predicted, normalize="index").reindex(
                classes, columns=classes, fill_value=0
            )
            image = panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
            for (i, j), share in np.ndenumerate(shares):
                panel.text(
                    j,
                    i,
                    f"{share:.2f}",
                    ha="center",
                    va="center",
                    size=6,
                    color="w" if share > 0.6 else "k",
                )
            panel.set_xticks(range(len(classes)), classes, rotation=35, ha="right")
            panel.set_yticks(range(len(classes)), classes)
            panel.set_title(f"{model}\n{rank}: {subject}")
    theme.label_edges(axes, "predicted", "true class")
    figure.colorbar(image, ax=axes, label="share of the class's trials", aspect=30)
    figure.suptitle(f"{table.recipe.iloc[0]}, {table.protocol.iloc[0]}; by subject")
    return figure


def calibration(inputs: Inputs) -> Figure:
    table = inputs.table("imagery_calibration")
    groups, look = table.groupby(["model", "recipe"], sort=False), theme.line_styles(table.start)
    counts = np.unique(table.n_calibration)
    figure, axes = theme.wrapped(len(groups), sharex=True, sharey=True)
    for panel, ((model, recipe), own) in zip(axes, groups, strict=True):
        for start, curve in own.groupby("start", sort=False):
            by_subject = curve.pivot_table("accuracy", "n_calibration", "subject").ffill()
            mean, places = by_subject.mean(axis=1), np.searchsorted(counts, by_subject.index)
            error = by_subject.sem(axis=1)
            panel.plot(places, mean, label=start, **look[start])
            panel.fill_between(
                places, mean - error, mean + error, color=look[start]["color"], alpha=0.15, lw=0
            )
        panel.axhline(
            mean.iloc[-1],
            color=look["scratch"]["color"],
            linewidth=0.5,
            label="from scratch on all",
        )
        theme.mark_chance(panel, for_a_new_person(inputs.table("imagery_scores")).chance.mean())
        panel.set_xticks(range(len(counts)), counts)
        panel.set_title(f"{model}, {recipe}")
    theme.label_edges(axes, "labelled trials of the new person", f"accuracy{theme.SHARE}")
    theme.legend_below(figure)
    return figure


def ablation(inputs: Inputs) -> Figure:
    table = inputs.table("imagery_ablation")
    points = {name: 100 * table[name] for name in ("change", "change_low", "change_high")}
    table = table.assign(pair=table.recipe + "\nover " + table.base, **points)
    groups = table.groupby("protocol", sort=False)
    figure, axes = theme.panels(len(groups), 1, 1.4, sharex=True, sharey=True)
    figure.set_figwidth(theme.WIDTH)
    for panel, (protocol, own) in zip(axes.flat, groups, strict=True):
        theme.dots(
            panel, own, "pair", "change", "model", theme.styles(table.model), table.pair.unique()
        )
        panel.axhline(0, color=theme.GREY, linewidth=0.8)
        panel.set(title=protocol, ylabel="change (points)")
        panel.tick_params("x", labelsize=6.5)
    theme.legend_below(figure)
    return figure
