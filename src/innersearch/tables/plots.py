"""The figures of `diff --plot`: folders' tables on shared axes, and changes beside their noise."""

import math
from pathlib import Path
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from innersearch.errors import InputError
from innersearch.tables import style
from innersearch.tables.comparison import Folder
from innersearch.tables.keys import Catalogue

MADE_BY = "innersearch diff"  # so that it replaces no other figure


def overlay(folders: list[Folder], catalogue: Catalogue, path: Path) -> None:
    """Draw the tables that the folders share on common axes, and save the figure to `path`.

    Each folder has a colour, and a line for each of its seeds and curves.
    """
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
    with style.drawing(path, height=2.2 * rows + 0.4, made_by=MADE_BY) as figure:
        for place, ((name, column), table) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, 2, place)
            _draw(axes, table, name, catalogue[name].keys, column, labels, legend=place == 1)
        style.legend_above(figure, figure.axes[0], columns=2)


def _holding(folder: Folder, name: str, column: str) -> list[pd.DataFrame]:
    """Return the folder's tables of that name that have numbers in the column."""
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


def plot_changes(comparisons: list[dict[str, Any]], path: Path) -> None:
    """Draw each tested cell's change, in units of the largest change that noise explains."""
    every = [cell for comparison in comparisons for cell in comparison["cells"]]
    cells = pd.DataFrame(
        cell | {"folder": style.as_label(comparison["other"])}
        for comparison in comparisons
        for cell in comparison["cells"]
        if cell["kind"] != "fixed"
    )
    if cells.empty:
        raise InputError("--plot: there are too few seeds to test anything; it takes 4 in all")
    cells["measure"] = cells["table"] + " " + cells["column"]
    with style.drawing(
        path, height=1.2 + 0.3 * cells["measure"].nunique(), made_by=MADE_BY
    ) as figure:
        axes = figure.subplots()
        axes.axvspan(-1, 1, color="0.92", linewidth=0, label="Within noise")
        looks = {"dodge": True, "jitter": False, "alpha": 0.6}
        sns.stripplot(cells, x="margins", y="measure", hue="folder", ax=axes, **looks)
        axes.set_xscale("symlog", linthresh=2, base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="Change from the first folder, in units of the noise's limit", ylabel="")
        unplotted = {
            "These differ too, and no seed affects them": {
                cell["column"] for cell in every if cell["kind"] == "fixed" and cell["differs"]
            },
            "Single seeds stand out": {seed for cell in every for seed in cell["standing_out"]},
        }
        notes = [
            f"{what}: {', '.join(sorted(names))}" for what, names in unplotted.items() if names
        ]
        style.footnote(figure, style.as_label("\n".join(notes)))
        style.legend_above(figure, axes, columns=3)
