"""The budget audit, the error on thoughts, and temperature tuning."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from innersearch.pipeline.job import run_job
from innersearch.reports import style
from innersearch.tables import read_seeds

PROBLEMS = {"greedy": ("I", style.GREEN), "dfs": ("II", style.BLUE), "implicit": ("III", style.RED)}


def draw_growth(axes: Axes, audit: pd.DataFrame, quantity: str) -> None:
    audit = audit.assign(ratio=audit[quantity] / audit[f"{quantity}_allowed"])
    markers = dict(zip(sorted(audit["varied"].unique()), style.MARKERS, strict=True))
    for (problem, varied), rows in audit.groupby(["problem", "varied"]):
        looks = {"color": PROBLEMS[problem][1], "marker": markers[varied], "linewidth": 0.8}
        style.curve(axes, rows, "factor", "ratio", **looks)
    for varied, marker in markers.items():
        axes.plot([], color="0.3", marker=marker, linestyle="", label=varied)
    axes.set(
        xscale="log", ylim=(0, None), xlabel="Factor on one bound", ylabel="Measured / allowed"
    )


def draw_thoughts(axes: Axes, thoughts: pd.DataFrame) -> None:
    style.curve(
        axes, thoughts, "lambda_b", "thought_error", color=style.RED, marker="o", label="Error"
    )
    style.curve(axes, thoughts, "lambda_b", "bound", color="black", ls="--", label=r"$2Z\delta$")
    axes.set(yscale="log", xlabel=r"Score radius $\Lambda_B$", ylabel="Largest error on a thought")
    axes.legend()


def draw_tuning(axes: Axes, tuning: pd.DataFrame) -> None:
    for (problem, _), rows in tuning[tuning["step"] > 0].groupby(["problem", "head"]):
        color = PROBLEMS[problem][1]
        style.curve(axes, rows, "step", "loss", color=color, linewidth=1)
        style.curve(axes, rows, "step", "loss_bound", color=color, linewidth=0.6, linestyle="--")
    axes.plot([], color="0.3", label="Each head")
    axes.plot([], color="0.3", linewidth=0.6, linestyle="--", label="Its bound")
    axes.set(xscale="log", yscale="log", xlabel="Gradient step $t$", ylabel="Source-selection loss")
    axes.legend(loc="lower left")


def main(audit: list[Path], thoughts: list[Path], tuning: list[Path], png: Path, pdf: Path) -> None:
    budgets = read_seeds(audit)
    with style.drawing(png, pdf, height=5.4) as figure:
        (scores, ffns), (errors, losses) = figure.subplots(2, 2)
        draw_growth(scores, budgets, "score_norm")
        draw_growth(ffns, budgets, "ffn_norm")
        draw_thoughts(errors, read_seeds(thoughts))
        draw_tuning(losses, read_seeds(tuning))
        scores.set_title(r"(a) Score norm $\Lambda_B$")
        ffns.set_title(r"(b) FFN norm $\Lambda_\mathrm{ffn}$")
        errors.set_title("(c) Theorem 3.3: transported thoughts")
        losses.set_title("(d) Proposition B.18: tuning")
        for numeral, color in PROBLEMS.values():
            scores.plot([], color=color, label=f"Problem {numeral}")
        entries = scores.get_legend_handles_labels()
        figure.legend(
            *entries,
            loc="outside upper center",
            ncols=9,
            columnspacing=0.8,
            handletextpad=0.3,
            handlelength=1.2,
        )
        style.footnote(
            figure, "In (a) and (b), a line that does not rise is within the theorem's budget."
        )


if __name__ == "__main__":
    run_job(main)
