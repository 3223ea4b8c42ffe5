"""Puzzles solved against the visits allowed, for greedy search and DFS."""

import numpy as np
import pandas as pd

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.tables import style
from innersearch.tables.files import read_seeds
from innersearch.tables.intervals import share_columns


def game24_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    table = read_seeds(inputs.tables).replace({"policy": {"dfs": "DFS", "greedy": "Greedy"}})
    budgets = np.unique(np.geomspace(4, max(table["visits"].max(), 10), 200).round())
    shares = pd.DataFrame(
        {"policy": policy, "seed": seed, "budget": budget}
        | share_columns("share", (rows["solved"] == 1) & (rows["visits"] <= budget))
        for (policy, seed), rows in table.groupby(["policy", "seed"])
        for budget in budgets
    )
    solved = table.groupby("policy")["solved"].mean()
    title = (
        f"In the Game of 24, DFS solves {solved['DFS']:.0%} of the puzzles "
        f"and greedy search {solved['Greedy']:.0%}"
    )
    with style.drawing(*outputs, height=2.7, title=title) as figure:
        axes = figure.subplots()
        style.lines(axes, shares, "budget", "share", hue="policy", palette=[style.BLUE, style.RED])
        axes.set(xscale="log", xlabel="Visits allowed", ylabel="Share solved", ylim=(0, 1.02))
        axes.legend(loc="upper left")
        puzzles = table.groupby(["policy", "seed"]).size().iloc[0]
        style.footnote(figure, f"{puzzles} solvable puzzles. Bands: {style.spread_note(table)}.")
