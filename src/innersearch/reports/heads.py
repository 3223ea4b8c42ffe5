"""The four heads of the paper's DFS controller at work."""

from pathlib import Path

import pandas as pd

from innersearch.pipeline.job import run_job
from innersearch.reports import style

TITLES = {
    "visited": "(a) Visited: is a state at the child?",
    "route": "(b) Route: is any child unvisited?",
    "forward": "(c) Forward: the best unvisited child",
    "backtrack": "(d) Backtrack: a state at the parent",
}


def main(attention: Path, png: Path, pdf: Path) -> None:
    table = pd.read_csv(attention)
    labels, moves = table.groupby("source")["label"].first(), table.groupby("step")["move"].first()
    edges = int(labels.str.contains("→").sum())
    with style.drawing(png, pdf, height=5.2) as figure:
        panels = figure.subplots(2, 2, sharex=True, sharey=True)
        for axes, (head, title) in zip(panels.flat, TITLES.items(), strict=True):
            rows = table[table["head"] == head]
            for used, colours in ((1, "Blues"), (0, "Greys")):
                grid = rows[rows["used"] == used].pivot(
                    index="step", columns="source", values="weight"
                )
                grid = grid.reindex(index=moves.index, columns=labels.index)
                image = axes.imshow(
                    grid, cmap=colours, vmin=0, vmax=1 if used else 2, aspect="auto"
                )
                if used:
                    scale = image
            axes.axvline(edges - 0.5, color="0.3", linewidth=0.8)
            axes.set_title(title, fontsize=8.5)
            axes.set_xticks(labels.index, labels, rotation=90)
            axes.set_yticks(moves.index, moves)
        for left, bottom in zip(panels[:, 0], panels[1], strict=True):
            left.set_ylabel("Move predicted")
            bottom.set_xlabel("Edges (reward), then states")
        figure.colorbar(scale, ax=panels, shrink=0.6, label="Attention")
        style.footnote(
            figure,
            "(a): the share of an edge's attention that is on states. (b) to (d): the last token's "
            "attention.\nGrey rows are steps at which the route discards that head's output.",
        )


if __name__ == "__main__":
    run_job(main)
