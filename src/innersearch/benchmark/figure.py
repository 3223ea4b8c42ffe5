"""The figure of `score --plot`: models against the size of the tree, and their mistakes."""

import math
import textwrap
from pathlib import Path
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from innersearch.benchmark.instruction import NO_VERSION
from innersearch.benchmark.scores import column_of
from innersearch.errors import InputError
from innersearch.tables import style
from innersearch.trees.mistakes import MISTAKES

TASK = ["teacher", "instruction_version"]
MOST_PANELS = 60  # one for each model in each task
PANELS_IN_ROW = 4
CURVES_HEIGHT = 2.2  # inches
BARS_HEIGHT = 1.7
MARKERS = "osD^vPX"
# Responses without a walk are grey.
MISTAKE_COLOURS = ["0.3", "0.65", *sns.color_palette("pastel", len(MISTAKES) - 2)]


def draw_scores(table: pd.DataFrame, path: Path, made_by: str) -> None:
    """Draw the table of `scores`, with a part for each search, and save it to `path`."""
    tasks = dict(list(table.groupby(TASK)))
    panel_counts = [rows["model"].nunique() for rows in tasks.values()]
    if sum(panel_counts) > MOST_PANELS:
        raise InputError(
            f"--plot draws at most {MOST_PANELS} pairs of a model and a search, and there are "
            f"{sum(panel_counts):,}; give it fewer files"
        )
    looks = _looks_of(sorted(set(table["model"])))
    heights = [CURVES_HEIGHT + BARS_HEIGHT * _row_count(count) for count in panel_counts]
    with style.drawing(path, height=sum(heights) + 0.8, made_by=made_by) as figure:
        for part, (task, rows) in zip(_stacked(figure, heights), tasks.items(), strict=True):
            _draw_task(part, rows, _title(*task), looks)
        fewest, most = table["trees"].min(), table["trees"].max()
        trees = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
        style.footnote(figure, f"{trees} trees of each size. The bands are 95% intervals.")


def _draw_task(part: SubFigure, rows: pd.DataFrame, title: str, looks: dict[str, Any]) -> None:
    """Draw all models' exact walks in one panel, and each model's mistakes below it."""
    by_model = dict(list(rows.groupby("model")))
    row_count = _row_count(len(by_model))
    top, bottom = _stacked(part, [CURVES_HEIGHT, BARS_HEIGHT * row_count])
    curves = top.subplots()
    for model, own in by_model.items():
        curves.plot(own["nodes"], own["exact"], label=_label(model, 34), **looks[model])
        band = {"color": looks[model]["color"], "alpha": 0.15, "linewidth": 1}
        curves.fill_between(own["nodes"], own["exact_low"], own["exact_high"], **band)
    curves.set(title=title, xlabel="Nodes", ylabel="Share of exact walks", ylim=(-0.04, 1.04))
    style.doubling_x(curves, rows["nodes"])
    top.legend(loc="outside right center")

    columns = min(len(by_model), PANELS_IN_ROW)
    sizes = sorted(set(rows["nodes"]))
    for place, (model, own) in enumerate(by_model.items()):
        bars = bottom.add_subplot(row_count, columns, place + 1)
        _draw_mistakes(bars, own.set_index("nodes").reindex(sizes))
        bars.set_title(_label(model, 90 // columns), fontsize=7.5)
        if place % columns == 0:
            bars.set_ylabel("Share of trees")
    handles, kinds = bottom.axes[0].get_legend_handles_labels()
    spacing = {"columnspacing": 0.9, "handletextpad": 0.3, "handlelength": 1}
    bottom.legend(handles, kinds, loc="outside lower center", ncols=len(kinds), **spacing)


def _draw_mistakes(axes: Axes, by_size: pd.DataFrame) -> None:
    """Draw a stack of the kinds of mistake for each size."""
    shares = pd.DataFrame({kind: by_size[column_of(kind)] / by_size["trees"] for kind in MISTAKES})
    rotation = 90 if len(shares) > 5 else 0
    shares.plot.bar(
        ax=axes, stacked=True, color=MISTAKE_COLOURS, width=0.8, rot=rotation, legend=False
    )
    axes.set(xlabel="Nodes", ylim=(0, 1))
    for place, exact in enumerate(by_size["exact"]):
        if exact == 1 or math.isnan(exact):  # both leave an empty place
            note = "no mistake" if exact == 1 else "not run"
            axes.text(place, 0.05, note, rotation=90, ha="center", color="0.4", fontsize=7)


def _stacked(figure: SubFigure, heights: list[float]) -> list[SubFigure]:
    """Divide a figure into parts, one above the other."""
    grid = figure.add_gridspec(len(heights), height_ratios=heights)
    return [figure.add_subfigure(grid[place]) for place in range(len(heights))]


def _looks_of(models: list[str]) -> dict[str, dict[str, Any]]:
    """Give each model a colour and a marker, which it keeps in every part of the figure."""
    return {
        model: {
            "color": style.PALETTE[place % len(style.PALETTE)],
            "marker": MARKERS[place % len(MARKERS)],
            "markerfacecolor": "none",  # so that equal scores do not hide each other
            "markersize": 4 + 1.5 * (place % 3),
        }
        for place, model in enumerate(models)
    }


def _row_count(panels: int) -> int:
    return math.ceil(panels / PANELS_IN_ROW)


def _title(teacher: str, version: int) -> str:
    instruction = "without the standard instruction"
    if version != NO_VERSION:
        instruction = f"with version {version} of the instruction"
    return f"Search: {teacher}, {instruction}"


def _label(model: str, width: int) -> str:
    return style.as_label(textwrap.fill(model, width, max_lines=4, subsequent_indent=" "))
