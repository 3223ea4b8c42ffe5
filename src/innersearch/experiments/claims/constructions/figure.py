"""The budget audit, the error on thoughts, and temperature tuning."""

import pandas as pd
import seaborn as sns

from innersearch.claims import budgets
from innersearch.claims.claim import at_most
from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.results import style
from innersearch.results.tables import read_seeds

AUDITED = style.PROBLEM_NAMES | {"implicit, deep": "Problem III, with deep FFNs"}


def theorems_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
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
