"""The learning curve at convergence beside the fixed-pass one, and Theorems 4.1 and 5.1."""

import pandas as pd
import seaborn as sns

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
    with style.drawing(*outputs, height=3.7, title=_gap_title(converged, fixed_pass)) as figure:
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


def _gap_title(converged: pd.DataFrame, fixed_pass: pd.DataFrame) -> str:
    long, short = (
        rows.groupby("n_train")["test_accuracy"].mean() for rows in (converged, fixed_pass)
    )
    gaps = (long - short).dropna()
    if gaps.empty:
        return f"Converged training reaches an accuracy of {long.max():.2f}"
    size = gaps.idxmax()
    return (
        f"{size:,} trees give an accuracy of {long[size]:.2f} with a fixed number of steps, "
        f"and {short[size]:.2f} with Figure 1's training"
    )


def minimisers_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    models = read_seeds(inputs.tables).replace({"problem": style.PROBLEM_NAMES})
    medians = models.groupby(["n_train", "problem"])["risk"].median().unstack()
    title = (
        f"From N = {medians.index[0]:,} to {medians.index[-1]:,}, the median risk falls at least "
        f"{(medians.iloc[0] / medians.iloc[-1]).min():,.0f}-fold in every problem"
    )
    with style.drawing(*outputs, height=3.1, title=title) as figure:
        panels = figure.subplots(1, len(style.PROBLEM_NAMES), sharey=True)
        for axes, problem in zip(panels, style.PROBLEM_NAMES.values(), strict=True):
            rows = models[models["problem"] == problem]
            looks = {"estimator": "median", "errorbar": ("pi", 100), "legend": False, "ax": axes}
            sns.lineplot(rows, x="n_train", y="risk", marker="o", label="On all trees", **looks)
            sns.lineplot(rows, x="n_train", y="train_risk", ls=":", label="In training", **looks)
            axes.set(title=problem, xlabel="Training trees $N$", ylabel="Risk")
            style.doubling_x(axes, rows["n_train"])
        panels[0].set_yscale("log")
        style.legend_above(figure, panels[0], columns=2)
        style.footnote(
            figure, "A line is the median of the training sets, and a band is their range."
        )


def failures_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    checks = read_seeds(inputs.tables).replace({"problem": style.PROBLEM_NAMES})
    is_under = checks["failure"] <= 8 * checks["control_risk"]
    title = f"Theorem 5.1's bound on failures holds for {is_under.sum()} of {len(checks)} models"
    edge = checks["failure"].where(checks["failure"] > 0, 1).min() / 10  # 0 has no logarithm
    dots = checks.assign(failure=checks["failure"].clip(lower=edge))
    with style.drawing(*outputs, height=3.1, title=title) as figure:
        axes = figure.subplots()
        sns.scatterplot(dots, x="control_risk", y="failure", hue="problem", alpha=0.7, ax=axes)
        risks = [4 * edge / 8, 1 / 8, max(checks["control_risk"].max(), 1)]
        axes.axhspan(edge / 2, 2 * edge, color="0.93", linewidth=0, zorder=0)
        axes.plot(risks, [4 * edge, 1, 1], color="0.3", linestyle="--", label="The bound")
        axes.legend(loc="upper left")
        axes.set(
            xscale="log", yscale="log", xlabel="Control risk", ylabel="Chance that a walk fails"
        )
        style.footnote(figure, "A dot is a model. Those that never fail lie in the grey strip.")
