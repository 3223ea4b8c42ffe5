"""The budget audit, the error on thoughts, and temperature tuning."""

import pandas as pd
from matplotlib.axes import Axes

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.results import style
from innersearch.results.tables import read_seeds

NUMERALS = style.PROBLEM_NAMES | {"implicit, deep": "III, deep FFNs"}
BY_PROBLEM = {
    "hue": "Problem",
    "hue_order": list(NUMERALS.values()),
    "palette": [style.GREEN, style.BLUE, style.RED, style.PURPLE],
}


def draw_growth(axes: Axes, audit: pd.DataFrame, quantity: str, legend: bool) -> None:
    audit = audit.assign(
        ratio=audit[quantity] / audit[f"{quantity}_allowed"],
        Problem=audit["problem"].map(NUMERALS),
        Varied=audit["varied"],
    )
    looks = {"style": "Varied", "markers": True, "dashes": False, "linewidth": 0.8}
    style.lines(axes, audit, "factor", "ratio", legend=legend, **BY_PROBLEM, **looks)
    axes.set(
        xscale="log", ylim=(0, None), xlabel="Factor on one bound", ylabel="Measured / allowed"
    )


def draw_thoughts(axes: Axes, thoughts: pd.DataFrame) -> None:
    style.lines(
        axes, thoughts, "lambda_b", "thought_error", color=style.RED, marker="o", label="Error"
    )
    style.lines(axes, thoughts, "lambda_b", "bound", color="black", ls="--", label=r"$2Z\delta$")
    axes.set(yscale="log", xlabel=r"Score radius $\Lambda_B$", ylabel="Largest error on a thought")


def draw_risk(axes: Axes, thoughts: pd.DataFrame) -> None:
    style.lines(axes, thoughts, "lambda_b", "risk", color=style.RED, marker="o", label="Risk")
    style.lines(axes, thoughts, "lambda_b", "risk_bound", color="black", ls="--", label="Bound")
    axes.set(yscale="log", xlabel=r"Score radius $\Lambda_B$", ylabel="Teacher-forced risk")


def draw_tuning(axes: Axes, tuning: pd.DataFrame) -> None:
    tuning = tuning.assign(Problem=tuning["problem"].map(NUMERALS)).query("step > 0")
    for _, rows in tuning.groupby("head"):
        style.lines(axes, rows, "step", "loss", linewidth=1, legend=False, **BY_PROBLEM)
        style.lines(
            axes, rows, "step", "loss_bound", linewidth=0.6, ls="--", legend=False, **BY_PROBLEM
        )
    axes.plot([], color="0.3", label="Each head")
    axes.plot([], color="0.3", linewidth=0.6, linestyle="--", label="Its bound")
    axes.set(xscale="log", yscale="log", xlabel="Gradient step $t$", ylabel="Source-selection loss")
    axes.legend(loc="lower left")


def theorems_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    audit = read_seeds(inputs.named("audit"))
    with style.drawing(*outputs, height=5.4) as figure:
        (scores, ffns, gains), (errors, risks, losses) = figure.subplots(2, 3)
        draw_growth(scores, audit, "score_norm", legend=True)
        draw_growth(ffns, audit, "ffn_norm", legend=False)
        draw_growth(gains, audit, "ffn_gain", legend=False)
        draw_thoughts(errors, read_seeds(inputs.named("thoughts")))
        draw_risk(risks, read_seeds(inputs.named("thoughts")))
        draw_tuning(losses, read_seeds(inputs.named("tuning")))
        scores.set_title(r"(a) Score norm $\Lambda_B$")
        ffns.set_title(r"(b) FFN norm $\Lambda_\mathrm{ffn}$")
        gains.set_title(r"(c) Bound on $c_\mathrm{ffn}$")
        errors.set_title("(d) Theorem 3.3: thoughts")
        risks.set_title("(e) Theorem 3.3: risk")
        losses.set_title("(f) Proposition B.18")
        style.legend_above(figure, scores, columns=6, without=["Problem", "Varied"])
        style.footnote(
            figure,
            "In (a) to (c), a marker says which bound is scaled, and a line that levels off is "
            "within the budget. In (a) and (c), Problem III's two versions coincide.",
        )
