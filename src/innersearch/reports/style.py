"""One look for every figure, and files whose bytes hold no date."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, NullLocator

from innersearch.files import write_whole

PALETTE = sns.color_palette("colorblind")
BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY = PALETTE[:8]
MARKERS = "osD^vP"
TEXT_WIDTH = 6.75  # inches: the paper's two columns, so that a panel is one column wide

_STYLE = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
    "savefig.dpi": 220,
}


@contextmanager
def drawing(*paths: Path, height: float = 2.9) -> Iterator[Figure]:
    """A figure to draw on, saved to each path. It needs no display and ignores matplotlibrc."""
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(TEXT_WIDTH, height), layout="constrained")
        yield figure
        for path in paths:
            kind, content = path.suffix[1:].lower(), BytesIO()
            undated = {"pdf": {"CreationDate": None}}.get(kind)
            figure.savefig(content, format=kind, metadata=undated)
            write_whole(path, content.getvalue())


def spread(table: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """The mean of `y` at each `x`, with a `low` and a `high`.

    Those are the range over the seeds if there are several, and else the table's own interval.
    """
    bands = table.groupby(x)[y].agg(mean="mean", low="min", high="max")
    if table["seed"].nunique() == 1 and f"{y}_low" in table:
        bands[["low", "high"]] = table.groupby(x)[[f"{y}_low", f"{y}_high"]].mean()
    return bands


def curve(axes: Axes, table: pd.DataFrame, x: str, y: str, **line: Any) -> None:
    """A line with its band."""
    bands = spread(table, x, y)
    (drawn,) = axes.plot(bands.index, bands["mean"], **line)
    color = drawn.get_color()
    axes.fill_between(bands.index, bands["low"], bands["high"], color=color, alpha=0.2, lw=0)


def points(axes: Axes, table: pd.DataFrame, x: str, y: str, **marks: Any) -> None:
    """Markers with their bars."""
    bands = spread(table, x, y)
    bars = np.abs([bands["low"] - bands["mean"], bands["high"] - bands["mean"]])
    axes.errorbar(bands.index, bands["mean"], bars, linestyle="", elinewidth=0.9, **marks)


def spread_note(table: pd.DataFrame) -> str:
    seeds = table["seed"].nunique()
    return "95% intervals" if seeds == 1 else f"mean and range of {seeds} seeds"


def doubling_x(axes: Axes, values: pd.Series) -> None:
    """A logarithmic x axis with plain numbers at the values, thinned to at most seven."""
    ticks = sorted(values.unique())
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks[:: -(1 + (len(ticks) - 1) // 7)])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_locator(NullLocator())


def right_axis(axes: Axes, label: str, color: Any) -> Axes:
    twin = axes.twinx()
    twin.spines["right"].set_visible(True)
    twin.set_ylabel(label, color=color)
    return twin


def legend_below(axes: Axes, *twins: Axes, columns: int = 2) -> None:
    entries = [each.get_legend_handles_labels() for each in (axes, *twins)]
    handles, labels = (
        [item for part in parts for item in part] for parts in zip(*entries, strict=True)
    )
    axes.legend(
        handles,
        labels,
        ncols=columns,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4,
        columnspacing=1,
        handlelength=1.8,
        handletextpad=0.5,
    )


def footnote(figure: Figure, text: str) -> None:
    figure.supxlabel(text, x=0.01, ha="left", fontsize=7.5, color="0.3")
