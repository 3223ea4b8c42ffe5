"""The paper's Figure 1."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from innersearch.claims import paper
from innersearch.experiments.jobs import FigureFiles
from innersearch.results import style
from innersearch.results.intervals import mean_columns, share_columns
from innersearch.results.tables import read_seeds


def draw_sweep(axes: Axes, sweep: pd.DataFrame) -> None:
    means = pd.DataFrame(
        {"seed": seed, "lambda_b": radius, "bound": rows["bound"].mean()}
        | mean_columns("error", rows["error"])
        | share_columns("recovered", rows["recovered"])
        for (seed, radius), rows in sweep.groupby(["seed", "lambda_b"])
    )
    style.lines(axes, means, "lambda_b", "error", color=style.BLUE, marker="o", label="Mean error")
    style.lines(
        axes, means, "lambda_b", "bound", color="black", ls="--", label="Softmax-tail bound"
    )
    axes.axhline(0.5, color="0.3", linestyle=":", label="Rounding threshold 1/2")
    if len(trivial := means.loc[means["bound"] >= 2, "lambda_b"]):
        label = "Visited flag may be soft"
        axes.axvspan(trivial.min(), trivial.max(), color="0.93", linewidth=0, zorder=0, label=label)
    axes.set(yscale="log", xlabel=r"Score radius $\Lambda_B$", title="(a) Constructed controller")
    axes.set_ylabel("Error before rounding", color=style.BLUE)

    share = style.right_axis(axes, "Trajectories recovered", style.GREEN)
    style.lines(
        share, means, "lambda_b", "recovered", color=style.GREEN, marker="s", label="Recovered"
    )
    share.set_ylim(-0.03, 1.03)
    style.legend_below(axes, share)


def draw_learning(axes: Axes, learning: pd.DataFrame) -> None:
    quoted: dict[str, Any] = {
        "linestyle": "",
        "marker": "*",
        "markersize": 9,
        "markerfacecolor": "none",
    }
    accuracy = {"color": style.RED, "marker": "o", "label": "Test accuracy"}
    style.lines(axes, learning, "n_train", "test_accuracy", **accuracy)
    axes.plot(pd.Series(paper.TEST_ACCURACY), color=style.RED, label="Paper's accuracy", **quoted)
    blind = learning["blind_accuracy"].mean()
    axes.axhline(blind, color="0.3", linestyle="-.", linewidth=1, label="Reward-blind accuracy")
    axes.set(ylim=(-0.03, 1.05), xlabel="Training trees $N$", title="(b) Trained controller")
    axes.set_ylabel("Step accuracy", color=style.RED)

    error = style.right_axis(axes, "Mean squared error", style.BLUE)
    style.lines(
        error, learning, "n_train", "test_mse", color=style.BLUE, marker="s", label="Test MSE"
    )
    error.plot(pd.Series(paper.TEST_MSE), color=style.BLUE, label="Paper's MSE", **quoted)
    error.set_yscale("log")
    style.doubling_x(axes, pd.Series([*learning["n_train"], *paper.TEST_ACCURACY]))
    style.legend_below(axes, error)


class Inputs(NamedTuple):
    sweep: list[Path]
    learning: list[Path]


def figure1(inputs: Inputs, outputs: FigureFiles) -> None:
    sweep = read_seeds(inputs.sweep)
    with style.drawing(*outputs, height=3.3) as figure:
        left, right = figure.subplots(1, 2)
        draw_sweep(left, sweep)
        draw_learning(right, read_seeds(inputs.learning))
        style.footnote(figure, f"Bands: {style.spread_note(sweep)}.")
