"""The tied models' losses and exact walks."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.problems.catalogue import PROBLEMS
from innersearch.results import style
from innersearch.results.tables import read_seeds

TITLES = {problem.name: problem.title for problem in PROBLEMS}
BY_PROBLEM: dict[str, Any] = {
    "hue": "problem",
    "hue_order": list(TITLES.values()),
    "palette": [*style.BY_PROBLEM["palette"], style.PURPLE],
}


def discovery_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    losses, walks = (
        read_seeds(inputs.named(name)).replace({"problem": TITLES})
        for name in ("discovery_losses", "discovery")
    )
    with style.drawing(*outputs, height=3.8) as figure:
        training, testing = figure.subplots(1, 2)
        _draw_losses(training, losses)
        _draw_walks(testing, walks)
        style.legend_above(figure, training, columns=len(TITLES))
        style.footnote(
            figure,
            "A line in (a) is one attempt. Batches dwell on the hardest steps, so the loss stays "
            "high until the rate decays. In (b) a dot is a seed, and a bar is their median. C is "
            "the most children of a node, and extreme rewards lie near ±1.",
        )


def _draw_losses(axes: Axes, losses: pd.DataFrame) -> None:
    seed = losses["seed"].min()  # the seeds restart at different steps, so a band would mislead
    looks = {"units": "attempt", "estimator": None, "linewidth": 0.9}
    sns.lineplot(losses[losses["seed"] == seed], x="step", y="loss", ax=axes, **looks, **BY_PROBLEM)
    axes.set(title=f"(a) Training, seed {seed}", xlabel="Step", ylabel="Loss", yscale="log")


def _draw_walks(axes: Axes, walks: pd.DataFrame) -> None:
    walks = walks.sort_values(
        "problem", key=lambda titles: titles.map(BY_PROBLEM["hue_order"].index), kind="stable"
    )
    walks["row"] = [
        f"{row.problem.removeprefix('Problem ')}: {row.nodes:,} nodes, "
        + ("extreme" if row.rewards == "extreme" else f"C = {row.children}")
        for row in walks.itertuples()
    ]
    bars = {"estimator": "median", "errorbar": None, "legend": False, "alpha": 0.6}
    sns.barplot(walks, x="walk_success", y="row", ax=axes, **BY_PROBLEM, **bars)
    sns.stripplot(walks, x="walk_success", y="row", color="black", size=3, jitter=False, ax=axes)
    axes.set(title="(b) Unseen trees", xlabel="Share of exact walks", ylabel="", xlim=(0, 1.03))
