"""A panel for each measure that differs between a grid's cells."""

import math
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from innersearch.experiments.catalogue import TABLES
from innersearch.experiments.grid.gather import by_cell, differing_tables
from innersearch.experiments.grid.settings import GridSettings
from innersearch.experiments.jobs import FigureFiles, TableFiles
from innersearch.tables import style


class Panel(NamedTuple):
    name: str
    column: str
    rows: pd.DataFrame  # of every cell and seed


def panels_of(settings: GridSettings, inputs: TableFiles) -> list[Panel]:
    """Return a panel for each plotted column of the tables that differ between the cells.

    If no table differs, all are shown. The first axis sets a line's colour, and the others its
    dashes.
    """
    parts: dict[str, list[pd.DataFrame]] = {}
    # A setting that is a list, such as the sizes, chooses a table's rows and not its lines.
    axes = [axis for axis, value in settings.grid.cells[0].items() if not isinstance(value, list)]
    cells = list(by_cell(settings.grid.cells, inputs.tables))
    for labels, tables in cells:
        values = [f"{axis.partition('.')[2]} = {labels[axis]}" for axis in axes]
        first, *others = values or ["all"]
        for name, table in tables.items():
            keys = [*TABLES[name].keys, "seed"]
            means = table.groupby(keys, as_index=False).mean(numeric_only=True)
            parts.setdefault(name, []).append(means.assign(colour=first, dashes=", ".join(others)))
    return [
        Panel(name, column, pd.concat(parts[name], ignore_index=True))
        for name in differing_tables([tables for _, tables in cells])
        for column in TABLES[name].main_measures
    ]


def draw(axes: Axes, panel: Panel, legend: bool) -> None:
    """Draw one panel, with a line for each cell and curve."""
    *curves, x = TABLES[panel.name].keys
    groups = panel.rows.groupby(curves) if curves else [((), panel.rows)]
    looks = {"hue": "colour", "style": "dashes", "markers": True}
    looks |= {f"{key}_order": list(panel.rows[looks[key]].unique()) for key in ("hue", "style")}
    bars = {"err_style": "bars", "err_kws": {"elinewidth": 0.8}}
    for place, (curve, rows) in enumerate(groups):
        style.lines(axes, rows, x, panel.column, legend=legend and place == 0, **looks, **bars)
        end = rows.loc[rows[x].idxmax()]
        name = " ".join(map(str, curve))
        axes.annotate(
            name, (end[x], end[panel.column]), (4, 0), textcoords="offset points", fontsize=7
        )
    style.scale_to_fit(axes, panel.rows[x], panel.rows[panel.column])
    axes.set_title(
        f"{panel.name}, a line for each {' and '.join(curves)}" if curves else panel.name
    )


def grid_figure(settings: GridSettings, inputs: TableFiles, outputs: FigureFiles) -> None:
    panels = panels_of(settings, inputs)
    rows = math.ceil(len(panels) / 2)
    with style.drawing(*outputs, height=2.3 * rows + 0.7) as figure:
        for place, panel in enumerate(panels, 1):
            draw(figure.add_subplot(rows, 2, place), panel, legend=place == 1)
        style.legend_above(figure, figure.axes[0], columns=4, without=["colour", "dashes", ""])
        style.footnote(figure, f"Bars: {style.spread_note(panels[0].rows)}.")
