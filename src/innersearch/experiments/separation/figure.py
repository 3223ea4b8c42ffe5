"""Appendix E's figure."""

from pathlib import Path

import pandas as pd

from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.tables import style
from innersearch.tables.files import read_seeds


def read_per_level(paths: list[Path]) -> pd.DataFrame:
    """Read the seeds' tables, divide the visits by the depth, and add a label for each ζ̄."""
    table = read_seeds(paths)
    for column in table.filter(like="walk_mean"):
        table[column] /= table["depth"]
    return table.assign(noise=[rf"$\bar\zeta$ = {zeta:.12g}" for zeta in table["zeta"]])


def separation_figure(inputs: TableFiles, outputs: FigureFiles) -> None:
    """Draw greedy search's success and DFS's cost against the depth, beside the closed forms."""
    table = read_per_level(inputs.tables)
    by_noise = {"hue": "noise", "palette": "colorblind"}
    points = {"style": "noise", "markers": True, "dashes": False, "linestyle": ""}
    bars = {"err_style": "bars", "err_kws": {"elinewidth": 0.9}}
    deepest = table[table["depth"] == table["depth"].max()].groupby("zeta")["greedy_success"].mean()
    title = (
        f"At depth {table['depth'].max():,}, greedy search finds at most {deepest.max():.0%} "
        "of the goals, and DFS all"
    )
    with style.drawing(*outputs, height=3.2, title=title) as figure:
        greedy, dfs = figure.subplots(1, 2)
        for axes, column in ((greedy, "greedy_success"), (dfs, "walk_mean")):
            style.lines(
                axes, table, "depth", f"{column}_exact", linewidth=1, legend=False, **by_noise
            )
            style.lines(
                axes, table, "depth", column, legend=axes is greedy, **by_noise, **points, **bars
            )
            axes.set_xlabel("Depth $H$")
            style.doubling_x(axes, table["depth"])
        greedy.set(yscale="log", ylabel="Chance of reaching the goal")
        greedy.set_title("(a) Greedy search")
        dfs.set(ylabel="Mean visits / $H$", title="(b) The cost of DFS")
        greedy.legend(loc="lower left")
        style.footnote(
            figure,
            f"Markers: {table['trials'].iloc[0]:,} simulated trees each, "
            f"{style.spread_note(table)}. Lines: the closed forms of Theorems E.1 and E.2.",
        )
