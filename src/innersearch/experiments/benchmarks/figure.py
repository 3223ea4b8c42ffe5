"""Time, memory and the smallest exact Λ_B against tree size."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from innersearch.experiments.jobs import FigureFiles
from innersearch.results import style

EVALUATORS = {
    "dense": "Literal, all prefixes",
    "prefixes": "Engine, all prefixes",
    "closed_loop": "Engine, closed loop",
    "trained": "Trained model",
    "causal": "Causal decoder",
    "plain": "Ordinary DFS",
}
COLOURS = dict(
    zip(
        EVALUATORS.values(),
        [style.RED, style.ORANGE, style.GREEN, "black", style.BLUE, style.GREY],
        strict=True,
    )
)
MARKERS = dict(zip(EVALUATORS.values(), "sD^Pov", strict=True))
RADII = {"derived": "Derived", "smallest_exact": "Smallest exact", "theorem": "Theorem 3.2"}
FITTED_POINTS = 3  # the largest; fixed costs dominate the small trees


def draw_growth(
    axes: Axes, timings: pd.DataFrame, column: str, labelled_left: list[str], legend: bool
) -> None:
    """Each line ends in its slope, which is on its left where another line is in the way."""
    timings = timings[timings[column] > 0]
    rows = timings.replace({"evaluator": EVALUATORS})
    looks = {"palette": COLOURS, "markers": MARKERS, "dashes": False, "markeredgewidth": 0}
    sns.lineplot(
        rows,
        x="nodes",
        y=column,
        hue="evaluator",
        style="evaluator",
        legend=legend,
        ax=axes,
        **looks,
    )
    for evaluator, line in timings.groupby("evaluator"):
        nodes, values = line[["nodes", column]].tail(FITTED_POINTS).to_numpy().T
        if len(nodes) > 1:
            slope = np.polyfit(np.log(nodes), np.log(values), 1)[0]
            offset = (-14, 3) if evaluator in labelled_left else (3, 1)
            colour = COLOURS[EVALUATORS[evaluator]]
            axes.annotate(
                f"{slope:.1f}",
                (nodes[-1], values[-1]),
                offset,
                textcoords="offset points",
                color=colour,
            )
    axes.set_yscale("log")
    axes.margins(y=0.1)


class Inputs(NamedTuple):
    timings: Path
    radius: Path


def benchmarks_figure(inputs: Inputs, outputs: FigureFiles) -> None:
    timings = pd.read_csv(inputs.timings)
    timings = timings[timings["evaluator"] != "explore"]  # the table alone has room for it
    transformers = timings[timings["evaluator"] != "plain"]
    radii = pd.read_csv(inputs.radius, index_col="nodes")[list(RADII)].rename(columns=RADII)
    with style.drawing(*outputs, height=3.2) as figure:
        time, memory, scores = figure.subplots(1, 3)
        draw_growth(time, timings, "seconds", ["trained", "closed_loop"], legend=True)
        draw_growth(
            memory, transformers, "growth_mb", ["trained", "closed_loop", "prefixes"], legend=False
        )
        sns.lineplot(
            radii, palette=["black", style.GREEN, "black"], dashes=[(4, 2), "", (1, 2)], ax=scores
        )
        scores.legend(loc="upper left", handlelength=1.5)
        time.set(title="(a) A whole walk", ylabel="Seconds")
        memory.set(title="(b) Peak memory", ylabel="MB above start-up")
        scores.set(
            title="(c) Score radius", ylabel=r"$\Lambda_B$", ylim=(0, 1.45 * radii.max(axis=None))
        )
        for axes in (time, memory, scores):
            axes.set(xscale="log", xlabel="Nodes $S$")
        style.legend_above(figure, time, columns=3)
        style.footnote(
            figure,
            f"Numbers: slopes fitted to the {FITTED_POINTS} largest sizes. "
            "Theorem 3.2's expression is drawn with constant 1.",
        )
