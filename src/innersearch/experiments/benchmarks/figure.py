"""Time, memory and the smallest exact Λ_B against tree size."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from innersearch.experiments.jobs import FigureFiles
from innersearch.tables import style

EVALUATORS = {
    "dense": "Literal, all prefixes",
    "prefixes": "Engine, all prefixes",
    "closed_loop": "Engine, closed loop",
    "trained": "Trained model",
    "causal": "Causal decoder",
    "plain": "Ordinary DFS",
}
COLOURS = {
    EVALUATORS["dense"]: style.RED,
    EVALUATORS["prefixes"]: style.ORANGE,
    EVALUATORS["closed_loop"]: style.GREEN,
    EVALUATORS["trained"]: "black",
    EVALUATORS["causal"]: style.BLUE,
    EVALUATORS["plain"]: style.GREY,
}
MARKERS = {
    EVALUATORS["dense"]: "s",
    EVALUATORS["prefixes"]: "D",
    EVALUATORS["closed_loop"]: "^",
    EVALUATORS["trained"]: "P",
    EVALUATORS["causal"]: "o",
    EVALUATORS["plain"]: "v",
}
RADII = {"derived": "Derived", "smallest_exact": "Smallest exact", "theorem": "Theorem 3.2"}
FITTED_POINTS = 3  # a slope is fitted to the largest sizes, since fixed costs dominate small trees


def draw_growth(
    axes: Axes, timings: pd.DataFrame, column: str, labelled_left: list[str], legend: bool
) -> None:
    """Draw one column against the tree's size, with a line for each evaluator.

    Each line ends in its slope, which stands on the left for the evaluators in `labelled_left`.
    """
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


class Timings(NamedTuple):
    timings: Path


class Radii(NamedTuple):
    radius: Path


def _speed_title(timings: pd.DataFrame) -> str:
    seconds = timings.pivot(index="nodes", columns="evaluator", values="seconds")
    gains = (seconds["dense"] / seconds["prefixes"]).dropna()
    if gains.empty:
        return f"The slowest walk takes {timings['seconds'].max():.2g} seconds"
    return (
        f"On {gains.index[-1]:,} nodes, the engine is {gains.iloc[-1]:,.0f} times as fast as "
        "the literal definition"
    )


def benchmarks_figure(inputs: Timings, outputs: FigureFiles) -> None:
    """Draw the time and the peak memory of a whole walk against the tree's size."""
    timings = pd.read_csv(inputs.timings)
    timings = timings[timings["evaluator"] != "explore"]  # the table alone has room for it
    transformers = timings[timings["evaluator"] != "plain"]
    with style.drawing(*outputs, height=3.7, title=_speed_title(timings)) as figure:
        time, memory = figure.subplots(1, 2)
        draw_growth(time, timings, "seconds", ["trained", "closed_loop"], legend=True)
        draw_growth(
            memory, transformers, "growth_mb", ["trained", "closed_loop", "prefixes"], legend=False
        )
        time.set(title="(a) A whole walk", ylabel="Seconds")
        memory.set(title="(b) Peak memory", ylabel="MB above start-up")
        for axes in (time, memory):
            axes.set(xscale="log", xlabel="Nodes $S$")
        style.legend_above(figure, time, columns=3)
        style.footnote(figure, f"Numbers: slopes fitted to the {FITTED_POINTS} largest sizes.")


def radius_figure(inputs: Radii, outputs: FigureFiles) -> None:
    """Draw the smallest exact Λ_B against the tree's size, beside ours and the theorem's."""
    radii = pd.read_csv(inputs.radius, index_col="nodes")
    least = radii["smallest_exact"]
    title = (
        f"Exact DFS needs scores of norm {least.iloc[0]:.0f} on {least.index[0]:,} nodes, "
        f"and {least.iloc[-1]:.0f} on {least.index[-1]:,}"
    )
    with style.drawing(*outputs, height=2.6, title=title) as figure:
        axes = figure.subplots()
        looks = {"palette": ["black", style.GREEN, "black"], "dashes": [(4, 2), "", (1, 2)]}
        sns.lineplot(radii[list(RADII)].rename(columns=RADII), ax=axes, **looks)
        axes.set(xscale="log", xlabel="Nodes $S$", ylabel=r"$\Lambda_B$", ylim=(0, None))
        style.footnote(figure, "Theorem 3.2's expression is drawn with constant 1.")
