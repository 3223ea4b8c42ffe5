"""The four heads of the paper's DFS controller at work."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
import seaborn as sns

from innersearch.experiments.jobs import FigureFiles
from innersearch.results import style

TITLES = {
    "visited": "(a) Visited: is a state at the child?",
    "route": "(b) Route: is any child unvisited?",
    "forward": "(c) Forward: the best unvisited child",
    "backtrack": "(d) Backtrack: a state at the parent",
}


class Inputs(NamedTuple):
    attention: Path


def heads_figure(inputs: Inputs, outputs: FigureFiles) -> None:
    table = pd.read_csv(inputs.attention)
    labels, moves = table.groupby("source")["label"].first(), table.groupby("step")["move"].first()
    edges = int(labels.str.contains("→").sum())
    title = "Four heads with one question each carry out depth-first search"
    with style.drawing(*outputs, height=5.2, title=title) as figure:
        panels = figure.subplots(2, 2, sharex=True, sharey=True)
        for axes, (head, question) in zip(panels.flat, TITLES.items(), strict=True):
            rows = table[table["head"] == head]
            grid = rows.pivot(index="step", columns="source", values="weight")
            unused = rows.pivot(index="step", columns="source", values="used") == 0
            looks = {"xticklabels": labels, "yticklabels": moves, "cbar": False, "ax": axes}
            sns.heatmap(grid, mask=unused, cmap="Blues", vmin=0, vmax=1, **looks)
            sns.heatmap(grid, mask=~unused, cmap="Greys", vmin=0, vmax=2, **looks)
            axes.axvline(edges, color="0.3", linewidth=0.8)
            axes.set_title(question, fontsize=8.5)
            axes.set(xlabel="Edges (reward), then states", ylabel="Move predicted")
            axes.tick_params(axis="x", rotation=90)
            axes.tick_params(axis="y", rotation=0)
            axes.label_outer()
        figure.colorbar(axes.collections[0], ax=panels, shrink=0.6, label="Attention")
        style.footnote(
            figure,
            "(a): the share of an edge's attention that is on states. (b) to (d): the last token's "
            "attention.\nGrey rows are steps at which the route discards that head's output.",
        )
