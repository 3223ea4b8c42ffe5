"""grid.tex: the main measures of all cells, in one LaTeX table for each experiment."""

from collections import Counter

import pandas as pd

from innersearch.experiments.catalogue import TABLES
from innersearch.experiments.grid.gather import by_cell, differing_tables
from innersearch.experiments.grid.settings import GridSettings
from innersearch.experiments.jobs import TableFiles
from innersearch.experiments.summary.latex import LatexFile, document, measures_table
from innersearch.experiments.summary.measures import intervals_note, main_measures
from innersearch.plumbing.files import write_whole


def _without_needless(rows: pd.DataFrame, lists: list[str], measures: list[str]) -> pd.DataFrame:
    """Drop the axes whose values are lists, unless it takes them to tell the rows apart.

    Such an axis usually chooses the rows, as `train.sizes` does, and so repeats one of the keys.
    """
    shorter = rows.drop(columns=lists).drop_duplicates()
    is_ambiguous = shorter.drop(columns=measures).duplicated().any()
    return rows if is_ambiguous else shorter


def _without_sections(rows: pd.DataFrame) -> pd.DataFrame:
    """Shorten a column such as `train.passes` to `passes`, where no other has that name."""
    short = {column: column.rpartition(".")[2] for column in rows}
    uses = Counter(short.values())
    return rows.rename(columns={column: name for column, name in short.items() if uses[name] == 1})


def grid_latex(settings: GridSettings, inputs: TableFiles, outputs: LatexFile) -> None:
    cells = list(by_cell(settings.grid.cells, inputs.tables))
    lists = [axis for axis, value in settings.grid.cells[0].items() if isinstance(value, list)]
    _, first_tables = cells[0]
    written = []
    for name in differing_tables([tables for _, tables in cells]):
        parts = []
        for labels, tables in cells:
            rows = main_measures(TABLES[name], tables[name])
            parts.append(rows.assign(**labels)[[*labels, *rows]])
        rows = _without_needless(pd.concat(parts), lists, TABLES[name].main_measures)
        note = intervals_note(first_tables[name])
        written.append(measures_table(name, _without_sections(rows), note))
    write_whole(outputs.latex, document(written))
