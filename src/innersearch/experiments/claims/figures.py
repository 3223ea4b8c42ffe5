"""The figures behind the verdicts: on the constructions, on learning, and on Appendix E."""

from typing import Any

import pandas as pd
import seaborn as sns

from innersearch.experiments.claims.criteria import budgets
from innersearch.experiments.claims.criteria.claim import at_most
from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.experiments.separation.figure import read_per_level
from innersearch.tables import style
from innersearch.tables.files import read_seeds

AUDITED = style.PROBLEM_NAMES | {"implicit, deep": "Problem III, with deep FFNs"}
BARS = {"err_style": "bars", "err_kws": {"elinewidth": 0.8}}
MARKS: dict[str, dict[str, Any]] = {
    "generated": {"marker": "o"},
    "listed": {"marker": "s", "markersize": 7, "fillstyle": "none"},
}
LABELS = {"generated": "Problem III", "listed": "Problems I and II"}


def theorems_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    """Draw how far each norm and width outgrows its theorem's budget, as each bound grows."""
    audit = read_seeds(inputs.tables)
    rises = {
        name: budgets.growth(audit[audit["problem"] == problem])
        for problem, name in AUDITED.items()
    }
    within = pd.concat(rises.values())["is_within"]
    title = f"The weights keep to the theorems' budgets in {within.sum()} of {len(within)} cases"
    with style.drawing(*outputs, height=4.8, title=title) as figure:
        for axes, (name, rows) in zip(figure.subplots(2, 2).flat, rises.items(), strict=True):
            cells = rows.replace({"varied": {"1/(1 − 2ε)": "ε", "R and Z": "R, Z"}})
            cells["symbol"] = cells["symbol"].str.replace(r"_(.*)", r"$_{\1}$", regex=True)
            cells = cells.pivot(index="symbol", columns="varied")
            looks = {"cmap": [style.ORANGE, "0.93"], "vmin": 0, "vmax": 1, "linewidths": 1.5}
            numbers = {"annot": cells["rise"], "fmt": ".1f", "annot_kws": {"color": "black"}}
            sns.heatmap(cells["is_within"].astype(int), cbar=False, ax=axes, **looks, **numbers)
            axes.set(title=name, xlabel="The bound that grows", ylabel="")
            axes.tick_params(rotation=0, length=0)
        style.footnote(
            figure,
            "A cell gives the factor by which a norm or a width outgrows the theorem's expression, "
            "so 1.0 means that it never does. Orange cells exceed our tolerance, which is "
            f"{budgets.SCORE_TOLERANCE} for attention and {budgets.FFN_TOLERANCE} for FFNs.",
        )


def thoughts_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    """Draw Problem III's error on a thought and its risk against Λ_B, beside their bounds."""
    table = read_seeds(inputs.tables)
    errors = table.groupby("lambda_b")["thought_error"].max()
    title = (
        f"Sharper attention takes a thought's error from {errors.iloc[0]:.2g} "
        f"to {errors.iloc[-1]:.1g}"
    )
    panels = {
        "Largest error on a thought": ("thought_error", "bound"),
        "Teacher-forced risk": ("risk", "risk_bound"),
    }
    with style.drawing(*outputs, title=title) as figure:
        for axes, (label, (value, bound)) in zip(
            figure.subplots(1, 2), panels.items(), strict=True
        ):
            style.lines(axes, table, "lambda_b", value, marker="o", label="Problem III")
            style.lines(
                axes, table, "lambda_b", bound, color="black", ls="--", label="Theorem 3.3's bound"
            )
            axes.set(yscale="log", xlabel=r"Score radius $\Lambda_B$", ylabel=label)


def tuning_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    """Draw each head's loss during descent on its temperature, beside its bound."""
    table = read_seeds(inputs.tables).replace({"problem": style.PROBLEM_NAMES}).query("step > 0")
    is_under = at_most(table["loss"], table["loss_bound"])
    heads = is_under.groupby([table["problem"], table["head"]]).all()
    title = f"Descent on the temperature keeps its bound for {heads.sum()} of {len(heads)} heads"
    with style.drawing(*outputs, height=3.1, title=title) as figure:
        panels = figure.subplots(1, len(style.PROBLEM_NAMES), sharey=True)
        for axes, problem in zip(panels, style.PROBLEM_NAMES.values(), strict=True):
            rows = table[table["problem"] == problem]
            style.lines(axes, rows, "step", "loss", hue="head")
            style.lines(axes, rows, "step", "loss_bound", hue="head", ls=":", legend=False)
            axes.legend(loc="lower left", handlelength=1)
            axes.set(title=problem, xlabel="Gradient step $t$", ylabel="Source-selection loss")
        for axes in panels:
            axes.set(xscale="log", yscale="log")
        style.footnote(figure, "Dotted lines: the bound of Proposition B.18 for each head.")


def minimisers_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    """Draw the trained models' risk against the number of training trees."""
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
    """Draw each model's chance of a failed walk against its control risk, beside the bound."""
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


def noisy_walks_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    """Draw the Transformers' walks on Appendix E's trees, beside the simulation's."""
    walked = read_per_level(inputs.named("noisy_walks"))
    simulated = read_per_level(inputs.named("separation"))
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
