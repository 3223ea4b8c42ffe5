"""grid.csv: each cell's summary, under a column for each axis."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from innersearch.experiments.grid.settings import GridSettings
from innersearch.experiments.jobs import TableFile, TableFiles
from innersearch.experiments.summary.means import summary
from innersearch.tables.files import read_named, write_table


def by_cell(
    cells: list[dict[str, Any]], paths: list[Path]
) -> Iterator[tuple[dict[str, str], dict[str, pd.DataFrame]]]:
    """Yield each cell's values as text, and its tables.

    `paths` holds equally many files for each cell in turn.
    """
    count = len(paths) // len(cells)
    for place, cell in enumerate(cells):
        labels = {axis: _as_text(value) for axis, value in cell.items()}
        yield labels, read_named(paths[place * count : (place + 1) * count])


def differing_tables(cells: list[dict[str, pd.DataFrame]]) -> list[str]:
    """Return the names of the tables that differ between the cells, or all if none does."""
    first, *others = cells
    names = [name for name in first if not all(first[name].equals(cell[name]) for cell in others)]
    return names or list(first)


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_as_text, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def grid_table(settings: GridSettings, inputs: TableFiles, outputs: TableFile) -> None:
    parts = []
    for labels, tables in by_cell(settings.grid.cells, inputs.tables):
        rows = summary(tables)
        parts.append(rows.assign(**labels)[[*labels, *rows]])
    write_table(outputs.table, pd.concat(parts))
