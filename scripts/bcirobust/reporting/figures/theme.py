"""One look for all figures, and what a figure is given to draw from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bcirobust.storage import load_arrays

# Okabe and Ito's colours, which all kinds of colour vision tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
CLEAN, ATTACKED, GREY = COLOURS[0], COLOURS[1], "#777777"
MARKERS = "osD^vP*X"
DASHES = "-", (0, (5, 2)), (0, (2, 1.5)), (0, (5, 1.5, 1, 1.5))
SHARE = " (share of trials)"
WIDTH = 7.0

mpl.rcParams.update(
    {
        "font.size": 8,
        "axes.titlesize": 8.5,
        "figure.titlesize": 9.5,
        "figure.labelsize": 8,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "lines.linewidth": 1.2,
        "lines.markersize": 4,
        "pdf.fonttype": 42,
        "savefig.dpi": 160,
        "text.parse_math": False,  # a $ in a user's name is a dollar sign
    }
)


@dataclass(frozen=True)
class Inputs:
    tables: Mapping[str, str]
    example_paths: Sequence[str]
    dataset: str | None
    """None for a figure of the whole study."""

    def table(self, name: str) -> pd.DataFrame:
        frame = pd.read_parquet(self.tables[name])
        return frame if self.dataset is None else frame[frame.dataset == self.dataset]

    @property
    def are_there(self) -> bool:
        """A decoder that has failed leaves empty files, and no rows."""
        has_examples = all(Path(path).stat().st_size for path in self.example_paths)
        return has_examples and not any(self.table(name).empty for name in self.tables)

    @property
    def examples(self) -> list[dict[str, Any]]:
        return [load_arrays(path) for path in self.example_paths]


def not_drawn() -> Figure:
    figure = Figure((WIDTH, 0.9), layout="constrained")
    figure.text(
        0.5, 0.2, "Not drawn: the decoders that it would show have no results.", ha="center"
    )
    return figure


def panels(rows: int, columns: int, height: float = 2.0, **sharing: Any) -> tuple[Figure, Any]:
    """A figure of page width, and its axes as (rows, columns). `height` is a row's, in inches."""
    width = min(max(WIDTH, 1.1 * columns), 1.2 + 3.4 * columns)
    figure = Figure((width, rows * height + 0.7), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def wrapped(
    count: int, columns: int = 3, height: float = 2.0, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """`count` panels, in as many rows as they need."""
    columns = min(count, 2 if count == 4 and columns == 3 else columns)
    figure, axes = panels(-(-count // columns), columns, height, **sharing)
    for spare in axes.flat[count:]:
        spare.remove()
    for last in axes.flat[max(0, count - columns) : count]:
        last.xaxis.set_tick_params(labelbottom=True)
    return figure, list(axes.flat[:count])


def styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each name, so that neither has to work alone."""
    return {
        name: {"color": COLOURS[index % 8], "marker": MARKERS[(index + index // 8) % 8]}
        for index, name in enumerate(dict.fromkeys(names))
    }


def line_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """With dashes and hollow marks too, so that a line which lies on another still shows."""
    return {
        name: style | {"linestyle": DASHES[index % len(DASHES)], "markerfacecolor": "none"}
        for index, (name, style) in enumerate(styles(names).items())
    }


def of_subjects(names: Iterable[str]) -> str:
    """Whom a figure shows."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) == 1:
        return f"subject {distinct[0]}"
    return (
        f"mean of subjects {', '.join(distinct)}"
        if len(distinct) < 7
        else f"mean of {len(distinct)} subjects"
    )


def mark_chance(axes: Axes, level: float) -> None:
    axes.axhline(level, color=GREY, linestyle=":", linewidth=0.9, label="chance")


def legend_below(figure: Figure) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    columns = max(
        1, min(len(entries), int(figure.get_figwidth() * 16 / (max(map(len, entries)) + 7)))
    )
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns)


def label_edges(axes: Iterable[Any], x: str, y: str) -> None:
    """Axis labels on the outer panels."""
    panels = list(np.ravel(np.array(list(axes), dtype=object)))
    columns = panels[0].get_subplotspec().get_gridspec().ncols
    for index, panel in enumerate(panels):
        panel.set(xlabel=x * (index >= len(panels) - columns), ylabel=y * (index % columns == 0))


def dots(
    axes: Axes,
    frame: pd.DataFrame,
    x: str,
    y: str,
    series: str,
    look: Mapping[str, Any],
    order: Sequence[Any],
) -> None:
    """Means with their `_low` to `_high` intervals, the series side by side at each category."""
    for index, (name, style) in enumerate(look.items()):
        own = frame[frame[series] == name]
        places = np.array([list(order).index(value) for value in own[x]]) + 0.7 * (
            (index + 0.5) / len(look) - 0.5
        )
        axes.plot(places, own[y], linestyle="", label=name, **style)
        if f"{y}_low" in own:
            axes.vlines(
                places, own[f"{y}_low"], own[f"{y}_high"], color=style["color"], linewidth=1
            )
    axes.set_xticks(range(len(order)), order)
    axes.set_xlim(-0.5, len(order) - 0.5)


def save(figure: Figure, title: str, simulated: bool, paths: Iterable[str]) -> None:
    detail = figure.get_suptitle()
    heading = " · ".join(filter(None, ["SIMULATED DATA" * simulated, title]))
    figure.suptitle("\n".join(filter(None, [heading, detail])), wrap=True)
    for path in paths:
        figure.savefig(path, metadata={"CreationDate": None} if path.endswith(".pdf") else None)
