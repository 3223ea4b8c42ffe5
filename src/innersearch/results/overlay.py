"""Several folders' tables on shared axes."""

import math
from pathlib import Path

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from innersearch.errors import InputError
from innersearch.results import style
from innersearch.results.comparison import Folder
from innersearch.results.keys import Catalogue


def overlay(folders: list[Folder], catalogue: Catalogue, path: Path) -> None:
    """A colour for each folder, and a line for each of its seeds and curves."""
    plotted = [(name, column) for name, table in catalogue.items() for column in table.plotted]
    panels = {}
    for name, column in plotted:
        by_folder = [_holding(folder, name, column) for folder in folders]
        if sum(map(bool, by_folder)) > 1:
            panels[name, column] = pd.concat(table for tables in by_folder for table in tables)
    if not panels:
        names = ", ".join(name for name, table in catalogue.items() if table.plotted)
        raise InputError(f"--plot: the folders share none of the tables {names}")

    labels = list(dict.fromkeys(style.as_label(folder.path) for folder in folders))
    rows = math.ceil(len(panels) / 2)
    with style.drawing(path, height=2.2 * rows + 0.4) as figure:
        for place, ((name, column), table) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, 2, place)
            _draw(axes, table, name, catalogue[name].keys, column, labels, legend=place == 1)
        style.legend_above(figure, figure.axes[0], columns=2)


def _holding(folder: Folder, name: str, column: str) -> list[pd.DataFrame]:
    return [
        table.reset_index().assign(folder=style.as_label(folder.path), file=file)
        for file, table in folder.tables.items()
        if Path(file).stem == name and column in table.select_dtypes("number") and len(table)
    ]


def _draw(
    axes: Axes,
    table: pd.DataFrame,
    name: str,
    keys: list[str],
    column: str,
    labels: list[str],
    legend: bool,
) -> None:
    *curves, x = keys
    means = table.groupby(["folder", "file", *keys], as_index=False)[column].mean()
    sns.lineplot(
        means,
        x=x,
        y=column,
        hue="folder",
        hue_order=labels,
        style="folder",
        style_order=labels,
        units=means.groupby(["file", *curves]).ngroup(),
        estimator=None,
        markers=True,
        legend=legend,
        ax=axes,
    )
    axes.set_title(f"{name}, a line for each {' and '.join(curves)}" if curves else name)
    style.scale_to_fit(axes, means[x], means[column])
