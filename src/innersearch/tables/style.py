"""One look for every figure, and files whose bytes hold no date."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.style
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, NullLocator

from innersearch.plumbing.files import write_whole
from innersearch.tokens.problems import PROBLEMS

PALETTE = sns.color_palette("colorblind")
BLUE, ORANGE, GREEN, RED, PURPLE = PALETTE[:5]
GREY = PALETTE[7]
PROBLEM_NAMES = {problem.name: problem.title for problem in PROBLEMS if problem.paper}
WIDE_RANGE = 30  # values that span more than this factor get a logarithmic axis
TITLE_WIDTH = 78  # characters
FOOTNOTE_WIDTH = 112  # characters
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
def drawing(
    *paths: Path, height: float = 2.9, title: str = "", made_by: str = ""
) -> Iterator[SubFigure]:
    """Yield a figure to draw on, and then save it to each path.

    It needs no display and ignores matplotlibrc. The title states the figure's point. Take it from
    the table, so that it holds for any settings.
    """
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(TEXT_WIDTH, height), layout="constrained")
        if title:
            wrapped = textwrap.fill(title, TITLE_WIDTH)
            figure.suptitle(wrapped, x=0.01, ha="left", fontsize=10, fontweight="bold")
        # Without a frame of its own, a legend above the panels would cover the title.
        yield figure.add_subfigure(figure.add_gridspec()[0])
        for path in paths:
            kind = path.suffix[1:].lower()
            content = BytesIO()
            metadata: dict[str, Any] = {"CreationDate": None} if kind == "pdf" else {}
            if made_by:
                metadata["Title"] = made_by
            figure.savefig(content, format=kind, metadata=metadata)
            write_whole(path, content.getvalue())


def lines(axes: Axes, table: pd.DataFrame, x: str, y: str, **looks: Any) -> None:
    """Draw seaborn's `lineplot`, with the mean and the range of the seeds.

    For a single seed the band is the table's own interval, where it has one. Call this before
    making an axis logarithmic, or seaborn averages the logarithms.
    """
    estimator = "mean"
    if table["seed"].nunique() == 1 and f"{y}_low" in table:
        # A value is the median of itself and its interval's ends, and their range is the interval.
        ends = [table.assign(**{y: table[f"{y}_{end}"]}) for end in ("low", "high")]
        table = pd.concat([table, *ends], ignore_index=True)
        estimator = "median"
    defaults = {"err_kws": {"linewidth": 0}, "markeredgecolor": "auto", "markeredgewidth": 1}
    whole_range = ("pi", 100)
    sns.lineplot(
        table, x=x, y=y, estimator=estimator, errorbar=whole_range, ax=axes, **(defaults | looks)
    )


def spread_note(table: pd.DataFrame) -> str:
    """Return a footnote's words for the bands that `lines` draws for this table."""
    seeds = table["seed"].nunique()
    return "95% intervals over trees" if seeds == 1 else f"mean and range of {seeds} seeds"


def doubling_x(axes: Axes, values: pd.Series) -> None:
    """Make the x axis logarithmic, with plain numbers at up to seven of the values."""
    ticks = sorted(values.unique())
    axes.set_xscale("log", base=2)
    stride = math.ceil(len(ticks) / 7)
    axes.set_xticks(ticks[::-stride])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_locator(NullLocator())


def scale_to_fit(axes: Axes, x: pd.Series, y: pd.Series) -> None:
    """Make each axis logarithmic whose values are positive and span a wide range."""
    if _spans_wide_range(x):
        axes.set_xscale("log")
    if _spans_wide_range(y):
        axes.set_yscale("log")


def _spans_wide_range(values: pd.Series) -> bool:
    if not pd.api.types.is_numeric_dtype(values):
        return False
    return values.min() > 0 and values.max() > WIDE_RANGE * values.min()


def legend_above(figure: SubFigure, axes: Axes, columns: int, without: Sequence[str] = ()) -> None:
    """Move one panel's legend above all panels, and drop the labels in `without`."""
    entries = zip(*axes.get_legend_handles_labels(), strict=True)
    kept = [(handle, label) for handle, label in entries if label not in without]
    figure.legend(
        [handle for handle, _ in kept],
        [label for _, label in kept],
        loc="outside upper center",
        ncols=columns,
        columnspacing=1,
        handletextpad=0.4,
    )
    axes.legend().remove()


def as_label(text: object) -> str:
    """Escape a user's text, so that matplotlib neither sees a formula nor hides a leading `_`."""
    return " " + str(text).replace("$", r"\$")


def footnote(figure: SubFigure, text: str) -> None:
    """Write a small, wrapped note under the panels."""
    wrapped = "\n".join(textwrap.fill(line, FOOTNOTE_WIDTH) for line in text.splitlines())
    figure.supxlabel(wrapped, x=0.01, ha="left", fontsize=8, color="0.3")
