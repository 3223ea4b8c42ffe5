"""Test accuracy as each choice varies, and against the steps of training."""

import pandas as pd

from innersearch.experiments.grid.gather import by_cell
from innersearch.experiments.grid.settings import GridSettings
from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.results import style

FIGURE_1 = {"optimiser": "muon", "passes": "1", "layers": "2", "dimension": "16"}
# The title, the choice that varies, and the two axes.
PANELS = [
    ("(a) Optimiser", "optimiser", "n_train", "test_accuracy"),
    ("(b) Length of training", "passes", "n_train", "test_accuracy"),
    ("(c) The same, by steps", "passes", "optimiser_steps", "test_accuracy"),
    ("(d) Embeddings", "dimension", "n_train", "test_accuracy"),
    ("(e) Depth", "layers", "n_train", "test_accuracy"),
    ("(f) The same, by error", "layers", "n_train", "test_mse"),
]
LABELS = {
    "n_train": "Training trees $N$",
    "optimiser_steps": "Optimiser steps",
    "test_accuracy": "Test accuracy",
    "test_mse": "Test MSE",
}


def with_the_others_fixed(table: pd.DataFrame, varied: str) -> pd.DataFrame:
    """They take Figure 1's values, or the grid's first where it lacks those."""
    for choice, usual in FIGURE_1.items():
        if choice != varied:
            values = table[choice]
            table = table[values == (usual if usual in set(values) else values.iloc[0])]
    return table


def sensitivity_figure(settings: GridSettings, inputs: TableFiles, outputs: FigureFiles) -> None:
    parts = (
        tables["learning"].assign(**{choice: labels[f"train.{choice}"] for choice in FIGURE_1})
        for labels, tables in by_cell(settings.grid.cells, inputs.tables)
    )
    table = pd.concat(parts, ignore_index=True)
    with style.drawing(*outputs, height=4.4) as figure:
        for axes, (title, varied, x, y) in zip(figure.subplots(2, 3).flat, PANELS, strict=True):
            rows = with_the_others_fixed(table, varied)
            style.lines(axes, rows, x, y, hue=varied, style=varied, markers=True, dashes=False)
            axes.set(title=title, xlabel=LABELS[x], ylabel=LABELS[y])
            style.doubling_x(axes, rows[x])
            if x == "optimiser_steps":  # its numbers are long
                axes.set_xticks(axes.get_xticks()[::2])
            if y == "test_mse":
                axes.set_yscale("log")
            else:
                axes.axhline(rows["blind_accuracy"].mean(), color="0.3", ls="-.", linewidth=0.8)
                axes.set_ylim(0, 1.03)
        style.footnote(
            figure,
            "Each panel varies one choice. The grey line is the best accuracy without the rewards. "
            f"Bands: {style.spread_note(table)}.",
        )
