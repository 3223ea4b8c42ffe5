"""The learning curve at convergence beside the fixed-pass one, and Theorem 5.1."""

import pandas as pd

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
    table = read_seeds(inputs.tables).replace({"problem": style.PROBLEM_NAMES})
    table["success_bound"] = table["success_bound"].clip(lower=0)
    table["risk_low"] = table["risk_low"].clip(lower=table["risk"] / 10)  # for a logarithmic axis
    with style.drawing(*outputs, height=3.2) as figure:
        risks, walks = figure.subplots(1, 2)
        faint = style.BY_PROBLEM | {"linewidth": 1, "legend": False}
        style.lines(risks, table, "n_train", "risk", marker="o", **style.BY_PROBLEM)
        style.lines(risks, table, "n_train", "train_risk", linestyle=":", **faint)
        style.lines(
            walks, table, "n_train", "walk_success", marker="o", legend=False, **style.BY_PROBLEM
        )
        style.lines(walks, table, "n_train", "success_bound", linestyle="--", **faint)
        risks.plot([], color="0.3", linestyle=":", label="Training risk")
        risks.plot([], color="0.3", linestyle="--", label="Theorem 5.1's bound")
        risks.set(title="(a) Risk on unseen trees", ylabel="Risk", yscale="log")
        walks.set(title="(b) Whole walks, in closed loop", ylabel="Share of exact walks")
        for axes in (risks, walks):
            axes.set_xlabel("Training trees $N$")
            style.doubling_x(axes, table["n_train"])
        style.legend_above(figure, risks, columns=5)
        note = f"Bands: {style.spread_note(table)}. Those of the risk are cut at a tenth of it."
        style.footnote(figure, note)
