"""Test accuracy in every cell of the grid, against the trees and against the steps of training."""

import pandas as pd
import seaborn as sns

from innersearch.experiments.grid.gather import by_cell
from innersearch.experiments.grid.settings import GridSettings
from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.tables import style

OTHER_CHOICES = ["optimiser", "layers", "dimension"]
AXES = {"n_train": "Training trees $N$", "optimiser_steps": "Optimiser steps"}


def largest_gap(table: pd.DataFrame, at_equal: str) -> float:
    """Return the largest gap in accuracy between models that differ in their passes.

    Only models that agree in the column `at_equal`, and in all other choices, are compared.
    """
    accuracies = table.groupby([*OTHER_CHOICES, at_equal])["test_accuracy"]
    gaps = accuracies.max() - accuracies.min()
    has_several_models = accuracies.size() > 1
    return float(gaps[has_several_models].max())


def _title(table: pd.DataFrame) -> str:
    by_trees, by_steps = (largest_gap(table, column) for column in AXES)
    if pd.isna(by_steps):  # no two models took equally many steps
        return f"The grid's accuracies run from {table['test_accuracy'].min():.2f} up"
    return (
        f"More passes change the accuracy by up to {by_trees:.2f} at equal trees, "
        f"and by at most {by_steps:.2f} at equal steps"
    )


def sensitivity_figure(settings: GridSettings, inputs: TableFiles, outputs: FigureFiles) -> None:
    choices = [*OTHER_CHOICES, "passes"]
    parts = (
        tables["learning"].assign(**{choice: labels[f"train.{choice}"] for choice in choices})
        for labels, tables in by_cell(settings.grid.cells, inputs.tables)
    )
    table = pd.concat(parts).groupby([*choices, *AXES], as_index=False).mean(numeric_only=True)
    table["shape"] = table["layers"] + ", " + table["dimension"]
    looks = {"hue": "passes", "style": "optimiser", "units": "shape", "estimator": None}
    with style.drawing(*outputs, height=3.6, title=_title(table)) as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for axes, (x, label) in zip(panels, AXES.items(), strict=True):
            is_first = axes is panels[0]
            sns.lineplot(table, x=x, y="test_accuracy", lw=1, legend=is_first, ax=axes, **looks)
            axes.axhline(table["blind_accuracy"].mean(), color="0.3", ls="-.", linewidth=0.8)
            axes.set(xlabel=label, ylabel="Test accuracy", ylim=(0, 1.03))
            style.doubling_x(axes, table[x])
        sns.move_legend(panels[0], "lower right", ncols=2)
        style.footnote(
            figure,
            "There is one line for each number of layers and each d, averaged over the seeds. "
            "The grey line is the best accuracy without the rewards.",
        )
