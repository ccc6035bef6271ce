"""What a motor-imagery accuracy is made of, and how little steers the decoder."""

from matplotlib.figure import Figure

from bcirobust.reporting.figures import theme
from bcirobust.reporting.figures.theme import Inputs
from bcirobust.reporting.tables.files import EVERYONE
from bcirobust.reporting.tables.pooling import overall


def shortcuts(inputs: Inputs) -> Figure:
    table = inputs.table("imagery_shortcuts")
    names = table.control.str.replace("_", " ") + table.reason.notna().map(
        {True: "\n(not run)", False: ""}
    )
    table = table.assign(control=names)
    figure, ((panel,),) = theme.panels(1, 1, 2.3)
    figure.set_figwidth(theme.WIDTH)
    look = theme.styles(table.protocol)
    theme.dots(panel, table, "control", "accuracy", "protocol", look, names.unique())
    theme.mark_chance(panel, table.chance.mean())
    panel.set(xlabel="what the control decoder sees", ylabel=f"accuracy{theme.SHARE}")
    theme.legend_below(figure)
    return figure


def curves(inputs: Inputs) -> Figure:
    table = inputs.table("imagery_curves")
    table = table[table.protocol != "loso"] if "loso_all" in set(table.protocol) else table
    attacked = table.subject[table.subject != EVERYONE].unique()
    recipes, look = overall(table).groupby("recipe", sort=False), theme.line_styles(table.model)
    figure, axes = theme.wrapped(len(recipes), height=2.4, sharex=True, sharey=True)
    for panel, (recipe, own) in zip(axes, recipes, strict=True):
        for model, curve in own.groupby("model", sort=False):
            label = model + " (at chance)" * bool(curve.at_chance.all())
            panel.plot(curve.trial_spr_db, curve.takeover, label=label, **look[model])
        panel.set(title=f"{recipe}, {own.protocol.iloc[0]}", ylim=(-0.03, 1.03))
        panel.grid(linewidth=0.3)
    theme.label_edges(axes, "trial SPR (dB); weaker →", f"takeover{theme.SHARE}")
    figure.suptitle(theme.of_subjects(attacked))
    theme.legend_below(figure)
    return figure
