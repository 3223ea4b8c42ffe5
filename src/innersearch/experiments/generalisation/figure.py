"""Exact walks against tree size, for every model, and the general controller's heads."""

import pandas as pd
import seaborn as sns

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.tables import style
from innersearch.tables.files import read_seeds

MODELS = {
    "construction": "Construction",
    "general": "General controller",
    "ordinary": "Ordinary Transformer",
    "paper": "The paper's learned controller",
}
LOOKS = {
    "hue": "model",
    "palette": ["0.75", style.BLUE, style.ORANGE, style.PURPLE],
    "size": "model",
    "sizes": [6, 1.3, 1.3, 1.3],  # the construction's line lies under the general controller's
    "style": "model",
    "markers": [".", "o", "s", "X"],
    "dashes": False,
}
ROLES = ["next sibling", "own edge", "visited", "last visited", "forward", "backtrack", "route"]
SEEDS_SHOWN = 3  # heads differ between seeds, so they cannot be averaged
MOSTLY = 0.9  # of a head's attention
EVIDENCE = {
    "attention": ("Blues", "Attention on the role's sources"),
    "ablation": ("Oranges", "Steps that fail without it"),
}
PANELS = {"nodes": "(a) Up to 4 children", "nodes, up to 8 children": "(b) Up to 8 children"}


def generalisation_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.tables).replace({"model": MODELS})
    with style.drawing(*outputs, height=3.4, title=_carrying_title(table)) as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for axes, (shift, title) in zip(panels, PANELS.items(), strict=True):
            rows = table[table["shift"] == shift]
            style.lines(axes, rows, "nodes", "walk_success", legend=axes is panels[0], **LOOKS)
            axes.set(title=title, xlabel="Nodes", ylabel="Share of exact walks", ylim=(-0.04, 1.04))
            style.doubling_x(axes, rows["nodes"])
        style.legend_above(figure, panels[0], columns=4)
        style.footnote(
            figure,
            f"Unseen trees and dictionaries. Bands: {style.spread_note(table)}. "
            "A line ends where its model's d is too small.",
        )


def _carrying_title(table: pd.DataFrame) -> str:
    general = table[(table["shift"] == "nodes") & (table["model"] == MODELS["general"])]
    shares = general.groupby("nodes")["walk_success"].mean()
    return (
        f"Trained on small trees, the general controller walks {shares.iloc[-1]:.0%} of the trees "
        f"with {shares.index[-1]:,} nodes and up to 4 children exactly"
    )


def roles_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.tables[:SEEDS_SHOWN])
    table["head"] = table["layer"].astype(str) + "." + table["head"].astype(str)
    seeds = table["seed"].nunique()
    found = table.query("evidence == 'attention' and role == 'backtrack' and value > @MOSTLY")
    title = (
        f"The general controller grows a backtrack head in {found['seed'].nunique()} "
        f"of {seeds} seeds"
    )
    with style.drawing(*outputs, height=4.6, title=title) as figure:
        panels = figure.subplots(2, seeds, squeeze=False, sharey="row", sharex=True)
        for row, (evidence, (colours, label)) in zip(panels, EVIDENCE.items(), strict=True):
            shown = table[table["evidence"] == evidence]
            looks = {"cmap": colours, "vmin": 0, "vmax": shown["value"].max(), "cbar": False}
            for axes, (seed, values) in zip(row, shown.groupby("seed"), strict=True):
                grid = values.pivot(index="role", columns="head", values="value")
                grid = grid.loc[[role for role in ROLES if role in grid.index]]
                sns.heatmap(grid, xticklabels=1, yticklabels=1, ax=axes, **looks)
                axes.tick_params(axis="x", rotation=90)
                axes.tick_params(axis="y", rotation=0)
                axes.set(title=f"Seed {seed}", xlabel="Layer.head", ylabel="")
                axes.label_outer()
            figure.colorbar(row[0].collections[0], ax=row, label=label)
