"""The Transformers' walks on Appendix E's trees, beside the simulation."""

from typing import Any

import pandas as pd

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.experiments.separation.figure import read_per_level
from innersearch.results import style

BARS = {"err_style": "bars", "err_kws": {"elinewidth": 0.8}}
MARKS: dict[str, dict[str, Any]] = {
    "generated": {"marker": "o"},
    "listed": {"marker": "s", "markersize": 7, "fillstyle": "none"},
}
LABELS = {"generated": "Problem III", "listed": "Problems I and II"}


def noisy_walks_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    walked, simulated = (
        read_per_level(inputs.named("noisy_walks")),
        read_per_level(inputs.named("separation")),
    )
    by_noise = {"hue": "noise", "palette": "colorblind"}
    same = walked[["greedy_as_simulated", "dfs_as_simulated"]].min(axis="columns").sum()
    title = (
        f"Transformers take the simulation's steps on {same:,} of {walked['trials'].sum():,} trees"
    )
    with style.drawing(*outputs, height=3.5, title=title) as figure:
        greedy, dfs = figure.subplots(1, 2)
        for axes, column in ((greedy, "greedy_success"), (dfs, "walk_mean")):
            style.lines(
                axes, simulated, "depth", column, linewidth=0.8, legend=axes is greedy, **by_noise
            )
            for kind, rows in walked.groupby("tree"):
                style.lines(
                    axes,
                    rows,
                    "depth",
                    column,
                    linestyle="",
                    legend=False,
                    **by_noise,
                    **MARKS[kind],
                    **BARS,
                )
            axes.set_xlabel("Depth $H$")
            style.doubling_x(axes, pd.concat([simulated["depth"], walked["depth"]]))
        for kind in walked["tree"].unique():
            greedy.plot([], color="0.3", linestyle="", label=LABELS[kind], **MARKS[kind])
        greedy.set(title="(a) Greedy search", ylabel="Chance of reaching the goal", ylim=(0, 1))
        dfs.set(title="(b) DFS", ylabel="Mean visits / $H$")
        style.legend_above(figure, greedy, columns=5)
        style.footnote(
            figure,
            f"Lines: the simulation, on {simulated['trials'].iloc[0]:,} trees. Markers: "
            f"Transformers, on the first {walked['trials'].iloc[0]:,} of the same trees. "
            f"Bands and bars: {style.spread_note(walked)}.",
        )
