"""The learning curve at convergence beside the fixed-pass one, and Theorem 5.1."""

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.results import style
from innersearch.results.tables import read_seeds

TRAININGS = {"converged": "Converged, masked", "fixed-pass": "Fixed passes, unmasked"}
LOOKS = {"hue": "training", "palette": [style.BLUE, style.RED]}
MARKED = LOOKS | {"style": "training", "markers": ["o", "s"], "dashes": False}
FAINT = LOOKS | {"linewidth": 1, "legend": False}


def convergence_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    converged = read_seeds(inputs.named("convergence")).assign(training=TRAININGS["converged"])
    fixed_pass = read_seeds(inputs.named("learning")).assign(training=TRAININGS["fixed-pass"])
    curves = pd.concat([converged, fixed_pass], ignore_index=True)
    walked = read_seeds(inputs.named("rollouts")).replace({"training": TRAININGS})
    walked["success_bound"] = walked["success_bound"].clip(lower=0)
    with style.drawing(*outputs, height=3.2) as figure:
        steps, walks = figure.subplots(1, 2)
        style.lines(steps, curves, "n_train", "test_accuracy", **MARKED)
        style.lines(steps, curves, "n_train", "train_accuracy", linestyle=":", **FAINT)
        style.lines(walks, walked, "n_train", "walk_success", **MARKED)
        style.lines(walks, walked, "n_train", "success_bound", linestyle="--", **FAINT)
        blind = fixed_pass["blind_accuracy"].mean()
        steps.axhline(blind, color="0.3", linestyle="-.", linewidth=1, label="Reward-blind")
        steps.plot([], color="0.3", linestyle=":", label="On training trees")
        walks.plot([], color="0.3", linestyle="--", label="Theorem 5.1's bound")
        steps.set(title="(a) Steps, teacher-forced", ylabel="Step accuracy")
        walks.set(title="(b) Whole walks, in closed loop", ylabel="Share of exact walks")
        for axes in (steps, walks):
            axes.set_xlabel("Training trees $N$")
            style.doubling_x(axes, walked["n_train"])
            style.legend_below(axes)
        style.footnote(figure, f"Held-out trees. Bands: {style.spread_note(walked)}.")


def minimisers_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    models, checks = (
        read_seeds(inputs.named(name)).replace({"problem": style.PROBLEM_NAMES})
        for name in ("minimisers", "tree_checks")
    )
    with style.drawing(*outputs, height=3.4) as figure:
        risks, walks = figure.subplots(1, 2)
        _draw_risks(risks, models)
        _draw_failures(walks, checks)
        style.legend_above(figure, risks, columns=4)
        style.footnote(
            figure,
            "Every value is a sum over the population. In (a) a line is the median of the training "
            "sets, and a band reaches from the best to the worst. In (b) a dot is a model, and "
            "those that never fail lie in the grey strip.",
        )


def _draw_risks(axes: Axes, models: pd.DataFrame) -> None:
    medians = {"x": "n_train", "estimator": "median", "ax": axes, **style.BY_PROBLEM}
    band = {"errorbar": ("pi", 100), "err_kws": {"linewidth": 0}}
    sns.lineplot(models, y="risk", marker="o", **band, **medians)
    sns.lineplot(models, y="train_risk", linestyle=":", errorbar=None, legend=False, **medians)
    axes.plot([], color="0.3", linestyle=":", label="Training risk")
    axes.set(title="(a) Risk against sample size", xlabel="Training trees $N$", ylabel="Risk")
    axes.set_yscale("log")
    style.doubling_x(axes, models["n_train"])


def _draw_failures(axes: Axes, checks: pd.DataFrame) -> None:
    edge = checks["failure"].where(checks["failure"] > 0, 1).min() / 10  # 0 has no logarithm
    dots = checks.assign(failure=checks["failure"].clip(lower=edge))
    looks = {"legend": False, "alpha": 0.7, "s": 18, **style.BY_PROBLEM}
    sns.scatterplot(dots, x="control_risk", y="failure", ax=axes, **looks)
    risks = [4 * edge / 8, 1 / 8, max(checks["control_risk"].max(), 1)]
    axes.axhspan(edge / 2, 2 * edge, color="0.93", linewidth=0, zorder=0)
    axes.plot(risks, [4 * edge, 1, 1], color="0.3", linestyle="--", label="Theorem 5.1's bound")
    axes.legend(loc="upper left")
    axes.set(title="(b) Failures against the bound", xscale="log", yscale="log")
    axes.set(xlabel="Control risk", ylabel="Chance that a walk fails")
