"""Exact walks against tree size, for every model, and the general controller's heads."""

from innersearch.experiments.generalisation.roles_plot import ROLES_NOTE, SEEDS_SHOWN, draw_roles
from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.results import style
from innersearch.results.tables import read_seeds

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
PANELS = {"nodes": "(a) Up to 4 children", "nodes, up to 8 children": "(b) Up to 8 children"}


def generalisation_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.tables).replace({"model": MODELS})
    with style.drawing(*outputs, height=3) as figure:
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


def roles_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.tables[:SEEDS_SHOWN])
    table["head"] = table["layer"].astype(str) + "." + table["head"].astype(str)
    with style.drawing(*outputs, height=4.4) as figure:
        draw_roles(figure, table, ROLES)
        style.footnote(figure, f"Head 0.0 is the first of layer 0. {ROLES_NOTE}")
