"""Appendix E's figure."""

from itertools import cycle
from pathlib import Path

from innersearch.pipeline.job import run_job
from innersearch.reports import style
from innersearch.tables import read_seeds


def main(separation: list[Path], png: Path, pdf: Path) -> None:
    table = read_seeds(separation)
    for column in table.filter(like="walk_mean"):
        table[column] /= table["depth"]
    with style.drawing(png, pdf) as figure:
        greedy, dfs = figure.subplots(1, 2)
        looks = zip(cycle(style.PALETTE), cycle(style.MARKERS))
        for (zeta, rows), (color, marker) in zip(table.groupby("zeta"), looks, strict=False):
            label = rf"$\bar\zeta$ = {zeta:g}"
            for axes, column in ((greedy, "greedy_success"), (dfs, "walk_mean")):
                style.curve(axes, rows, "depth", f"{column}_exact", color=color, linewidth=1)
                style.points(axes, rows, "depth", column, color=color, marker=marker, label=label)
        greedy.set(yscale="log", ylabel="Chance of reaching the goal")
        greedy.set_title("(a) Greedy search fails as depth grows")
        dfs.set(ylabel="Mean visits / $H$", title="(b) DFS always succeeds, in $O(H)$ visits")
        greedy.legend(loc="lower left")
        for axes in (greedy, dfs):
            axes.set_xlabel("Depth $H$")
            style.doubling_x(axes, table["depth"])
        style.footnote(
            figure,
            f"Markers: {table['trials'].iloc[0]:,} simulated trees each, "
            f"{style.spread_note(table)}. Lines: the closed forms of Theorems E.1 and E.2.",
        )


if __name__ == "__main__":
    run_job(main)
