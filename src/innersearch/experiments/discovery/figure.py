"""What each training cost, and how well its model walks."""

import pandas as pd
from matplotlib.axes import Axes

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.results import style
from innersearch.results.tables import read_seeds

SEARCHES = {
    "greedy": "Greedy search",
    "dfs": "DFS",
    "best-first": "Best-first search",
    "implicit": "DFS on a generated tree (Problem III)",
}


def discovery_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    # The record of a training is the same in all of its rows.
    models = read_seeds(inputs.tables).groupby(["problem", "seed"]).min(numeric_only=True)
    exact = (models["walk_success"] == 1).sum()
    title = f"{exact} of {len(models)} trainings give a model that walks every test tree exactly"
    with style.drawing(*outputs, height=2.2 + 0.1 * len(models), title=title) as figure:
        panels = figure.subplots(2, 2, sharex=True, sharey=True)
        for axes, (problem, name) in zip(panels.flat, SEARCHES.items(), strict=True):
            _draw_trainings(axes, models.loc[problem])
            axes.set(title=name, xlabel="Training steps", xlim=(0, 1.45 * models["steps"].max()))
            axes.locator_params(axis="x", nbins=4)
            axes.label_outer()
        panels[0, 0].invert_yaxis()
        style.legend_above(figure, panels[0, 0], columns=2)
        style.footnote(
            figure,
            "Beside each bar is the share of exact walks on the model's worst set of test trees, "
            "and in brackets the number of attempts.",
        )


def _draw_trainings(axes: Axes, seeds: pd.DataFrame) -> None:
    names = [f"Seed {seed}" for seed in seeds.index]
    lost, kept = seeds["lost_steps"], seeds["steps"] - seeds["lost_steps"]
    axes.barh(names, kept, color=style.BLUE, label="The attempt that gave the model")
    bars = axes.barh(names, lost, left=kept, color="0.8", label="The other attempts")
    labels = [f"{row.walk_success:.1%} ({row.attempts})" for row in seeds.itertuples()]
    axes.bar_label(bars, labels, padding=3, fontsize=8)
