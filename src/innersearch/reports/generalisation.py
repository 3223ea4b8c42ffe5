"""Exact walks against tree size, for every model."""

from pathlib import Path
from typing import Any

from innersearch.pipeline.job import run_job
from innersearch.reports import style
from innersearch.tables import read_seeds

MODELS: dict[str, dict[str, Any]] = {
    "construction": {"label": "Construction", "color": "0.75", "linewidth": 6},
    "general": {"label": "General controller", "color": style.BLUE, "marker": "o"},
    "ordinary": {"label": "Ordinary Transformer", "color": style.ORANGE, "marker": "s"},
    "paper": {"label": "The paper's learned controller", "color": style.PURPLE, "marker": "x"},
}
PANELS = {"nodes": "(a) Up to 4 children", "nodes, up to 8 children": "(b) Up to 8 children"}


def main(generalisation: list[Path], png: Path, pdf: Path) -> None:
    table = read_seeds(generalisation).dropna(subset="walk_success")
    with style.drawing(png, pdf, height=3) as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for axes, (shift, title) in zip(panels, PANELS.items(), strict=True):
            rows = table[table["shift"] == shift]
            for model, looks in MODELS.items():
                style.curve(axes, rows[rows["model"] == model], "nodes", "walk_success", **looks)
            axes.set(title=title, xlabel="Nodes", ylim=(-0.04, 1.04))
            style.doubling_x(axes, rows["nodes"])
        panels[0].set_ylabel("Share of exact walks")
        figure.legend(
            *panels[0].get_legend_handles_labels(),
            loc="outside upper center",
            ncols=4,
            columnspacing=1,
        )
        style.footnote(
            figure,
            f"Unseen trees and dictionaries. Bands: {style.spread_note(table)}. "
            "A line ends where its model's d is too small.",
        )


if __name__ == "__main__":
    run_job(main)
