"""Time, memory and the smallest exact Λ_B against tree size."""

from pathlib import Path

import numpy as np
import pandas as pd

from innersearch.pipeline.job import run_job
from innersearch.reports import style

EVALUATORS = {
    "dense": ("Literal, all prefixes", style.RED, "s"),
    "prefixes": ("Engine, all prefixes", style.ORANGE, "D"),
    "closed_loop": ("Engine, closed loop", style.GREEN, "^"),
    "causal": ("Causal decoder", style.BLUE, "o"),
    "plain": ("Ordinary DFS", style.GREY, "v"),
}
FITTED_POINTS = 3  # the largest; fixed costs dominate the small trees


def main(timings: Path, radius: Path, png: Path, pdf: Path) -> None:
    timed, radii = pd.read_csv(timings), pd.read_csv(radius, index_col="nodes")
    with style.drawing(png, pdf, height=3.2) as figure:
        time, memory, scores = figure.subplots(1, 3)
        for evaluator, (label, color, marker) in EVALUATORS.items():
            rows = timed[timed["evaluator"] == evaluator].set_index("nodes")
            for axes, column in ((time, "seconds"), (memory, "growth_mb")):
                if evaluator == "plain" and axes is memory:
                    continue
                values = rows[column][rows[column] > 0]
                axes.plot(values, color=color, marker=marker, label=label)
                if len(last := values.tail(FITTED_POINTS)) > 1:
                    slope = np.polyfit(np.log(last.index), np.log(last), 1)[0]
                    # These two lines end just beside others.
                    left = evaluator == "closed_loop" or (evaluator, column) == (
                        "prefixes",
                        "growth_mb",
                    )
                    end = last.index[-1], last.iloc[-1]
                    axes.annotate(
                        f"{slope:.1f}",
                        end,
                        (-14, 3) if left else (3, 1),
                        textcoords="offset points",
                        color=color,
                    )
        scores.plot(radii["derived"], color="black", linestyle="--", label="Derived")
        scores.plot(radii["smallest_exact"], color=style.GREEN, marker="^", label="Smallest exact")
        scores.plot(radii["theorem"], color="black", linestyle=":", label="Theorem 3.2")
        scores.legend(loc="upper left", handlelength=1.5)
        time.set(title="(a) A whole walk", ylabel="Seconds", yscale="log")
        memory.set(title="(b) Peak memory", ylabel="MB above start-up", yscale="log")
        scores.set(
            title="(c) Score radius", ylabel=r"$\Lambda_B$", ylim=(0, 1.45 * radii.max(axis=None))
        )
        for axes in (time, memory):
            axes.margins(y=0.1)
        for axes in (time, memory, scores):
            axes.set(xscale="log", xlabel="Nodes $S$")
        figure.legend(*time.get_legend_handles_labels(), loc="outside upper center", ncols=3)
        style.footnote(
            figure,
            f"Numbers: slopes fitted to the {FITTED_POINTS} largest sizes. "
            "Theorem 3.2's expression is drawn with constant 1.",
        )


if __name__ == "__main__":
    run_job(main)
