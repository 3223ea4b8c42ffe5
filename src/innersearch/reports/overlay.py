"""Several folders' tables on shared axes."""

import math
from itertools import cycle
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from innersearch.errors import InputError
from innersearch.reports import style
from innersearch.reports.comparison import Folder
from innersearch.table_keys import SAMPLES, keys_of

SHOWN = {
    "sweep": ["error", "recovered"],
    "learning": ["test_accuracy", "test_mse"],
    "separation": ["greedy_success", "walk_mean"],
    "convergence": ["test_accuracy"],
    "rollouts": ["walk_success"],
    "generalisation": ["walk_success"],
    "thoughts": ["thought_error"],
}


def overlay(folders: list[Folder], path: Path) -> None:
    """A colour for each folder, and a line for each of its seeds and curves."""
    if path.suffix.lower() not in (".png", ".pdf"):
        raise InputError(f"--plot {path}: the name should end in .png or .pdf")
    panels = [
        (name, column)
        for name, columns in SHOWN.items()
        for column in columns
        if sum(bool(_holding(folder, name, column)) for folder in folders) > 1
    ]
    if not panels:
        raise InputError(f"--plot: the folders share none of the tables {', '.join(SHOWN)}")
    rows = math.ceil(len(panels) / 2)
    looks = [
        {"color": color, "marker": marker, "linestyle": line, "markerfacecolor": "none"}
        for color, marker, line, _ in zip(
            cycle(style.PALETTE), cycle(style.MARKERS), cycle(["-", "--", ":"]), folders
        )
    ]
    with style.drawing(path, height=2.2 * rows + 0.4) as figure:
        for place, (name, column) in enumerate(panels, 1):
            axes = figure.add_subplot(rows, 2, place)
            for folder, look in zip(folders, looks, strict=True):
                for table in _holding(folder, name, column):
                    _draw(axes, table.reset_index(), name, column, look)
        handles = [axes.plot([], **look)[0] for look in looks]
        labels = [str(folder.path).replace("$", r"\$") for folder in folders]
        figure.legend(handles, labels, loc="outside lower center", ncols=2)


def _holding(folder: Folder, name: str, column: str) -> list[pd.DataFrame]:
    tables = (table for file, table in folder.tables.items() if Path(file).stem == name)
    return [table for table in tables if column in table.select_dtypes("number") and len(table)]


def _draw(axes: Axes, table: pd.DataFrame, name: str, column: str, look: dict) -> None:
    *curves, x = (key for key in keys_of(name) if key not in SAMPLES)
    for _, rows in table.groupby(curves) if curves else [(None, table)]:
        axes.plot(rows.groupby(x)[column].mean(), **look)
    each = f", a line for each {' and '.join(curves)}" if curves else ""
    axes.set(title=f"{name}{each}", xlabel=x, ylabel=column)
    for values, set_scale in ((table[x], axes.set_xscale), (table[column], axes.set_yscale)):
        if values.dtype.kind in "if" and values.max() > 30 * values.min() > 0:
            set_scale("log")
