"""Puzzles solved against the visits allowed, for greedy search and DFS."""

from pathlib import Path

import numpy as np
import pandas as pd

from innersearch.intervals import share_columns
from innersearch.pipeline.job import run_job
from innersearch.reports import style
from innersearch.tables import read_seeds


def main(game24: list[Path], png: Path, pdf: Path) -> None:
    table = read_seeds(game24)
    budgets = np.unique(np.geomspace(4, max(table["visits"].max(), 10), 200).round())
    with style.drawing(png, pdf, height=2.6) as figure:
        axes = figure.subplots()
        for policy, label, color in (("dfs", "DFS", style.BLUE), ("greedy", "Greedy", style.RED)):
            shares = pd.DataFrame(
                {"seed": seed, "budget": budget}
                | share_columns("share", (rows["solved"] == 1) & (rows["visits"] <= budget))
                for seed, rows in table[table["policy"] == policy].groupby("seed")
                for budget in budgets
            )
            style.curve(axes, shares, "budget", "share", color=color, label=label)
        axes.set(xscale="log", xlabel="Visits allowed", ylabel="Share solved", ylim=(0, 1.02))
        axes.set_title("The Game of 24, searched by the causal controller")
        axes.legend(loc="upper left")
        puzzles = len(table) // 2 // table["seed"].nunique()
        style.footnote(figure, f"{puzzles} solvable puzzles. Bands: {style.spread_note(table)}.")


if __name__ == "__main__":
    run_job(main)
