"""The paper's Figure 1."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from innersearch.experiments.claims.criteria import paper
from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.experiments.schema import Settings
from innersearch.experiments.train.problems import in_words, is_the_papers
from innersearch.tables import style
from innersearch.tables.files import read_seeds
from innersearch.tables.intervals import mean_columns, share_columns


def draw_sweep(errors: Axes, shares: Axes, sweep: pd.DataFrame) -> None:
    """Draw the left panels: the construction's error and its right walks, against Λ_B."""
    means = pd.DataFrame(
        {"seed": seed, "lambda_b": radius, "bound": rows["bound"].mean()}
        | mean_columns("error", rows["error"])
        | share_columns("recovered", rows["recovered"])
        | share_columns("exact", rows["exact"])
        for (seed, radius), rows in sweep.groupby(["seed", "lambda_b"])
    )
    style.lines(
        errors, means, "lambda_b", "error", color=style.BLUE, marker="o", label="Mean error"
    )
    style.lines(
        errors, means, "lambda_b", "bound", color="black", ls="--", label="Softmax-tail bound"
    )
    errors.axhline(0.5, color="0.3", linestyle=":", label="Rounding threshold 1/2")
    errors.set(
        yscale="log", ylabel="Error before rounding", title="(a) Constructed controller: error"
    )
    errors.legend(loc="lower left")

    style.lines(
        shares,
        means,
        "lambda_b",
        "recovered",
        color=style.GREEN,
        marker="s",
        label="After rounding",
    )
    style.lines(
        shares,
        means,
        "lambda_b",
        "exact",
        color=style.PURPLE,
        marker="^",
        label="Model alone",
    )
    shares.set(ylim=(-0.03, 1.05), ylabel="Share of walks", title="(c) Walks with every step right")
    shares.set_xlabel(r"Score radius $\Lambda_B$")
    shares.legend(loc="center right")


def draw_learning(
    errors: Axes, accuracies: Axes, learning: pd.DataFrame, quoted: dict[int, float]
) -> None:
    """Draw the right panels: the trained models' error and accuracy, against N.

    `quoted` holds the paper's accuracies by N, if it has any for this problem. Its MSEs are not
    marked, since we do not know its convention for them.
    """
    style.lines(errors, learning, "n_train", "test_mse", color=style.BLUE, marker="o")
    errors.set(yscale="log", ylabel="Test MSE", title="(b) Trained controller: error")

    style.lines(
        accuracies, learning, "n_train", "test_accuracy", color=style.RED, marker="o", label="Ours"
    )
    if quoted:
        stars: dict[str, Any] = {"marker": "*", "markersize": 9, "markerfacecolor": "none"}
        accuracies.plot(pd.Series(quoted), color="black", ls="", label="The paper's", **stars)
    blind = learning["blind_accuracy"].mean()
    accuracies.axhline(blind, color="0.3", ls="-.", linewidth=1, label="Best without the rewards")
    accuracies.set(ylim=(-0.03, 1.05), ylabel="Test accuracy", title="(d) Steps that are right")
    accuracies.set_xlabel("Training trees $N$")
    accuracies.legend(loc="lower right")
    style.doubling_x(accuracies, pd.Series([*learning["n_train"], *quoted]))


def _title(sweep: pd.DataFrame, learning: pd.DataFrame, problem: str, gap: float) -> str:
    sharpest = sweep[sweep["lambda_b"] == sweep["lambda_b"].max()]
    longest = learning[learning["n_train"] == learning["n_train"].max()]
    construction = "the construction"
    training = "training"
    if not is_the_papers(problem, gap):
        construction = "the DFS construction"
        training = f"training on {in_words(problem, gap)}"
    return (
        f"With sharp attention {construction} gets {sharpest['exact'].mean():.0%} of its walks "
        f"right, and {training} reaches an accuracy of {longest['test_accuracy'].mean():.2f}"
    )


def figure1(settings: Settings, inputs: TableFiles, outputs: FigureFiles) -> None:
    sweep = read_seeds(inputs.named("sweep"))
    learning = read_seeds(inputs.named("learning"))
    problem = settings.train.problem
    gap = settings.train.gap
    quoted = paper.TEST_ACCURACY if is_the_papers(problem, gap) else {}
    title = _title(sweep, learning, problem, gap)
    with style.drawing(*outputs, height=4.8, title=title) as figure:
        left, right = figure.subplots(2, 2, sharex="col").T
        draw_sweep(left[0], left[1], sweep)
        draw_learning(right[0], right[1], learning, quoted)
        style.footnote(figure, f"Bands: {style.spread_note(sweep)}.")
