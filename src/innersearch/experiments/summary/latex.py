"""The main measures and the verdicts as LaTeX documents, whose tables fit into a paper."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from innersearch.experiments.catalogue import TABLES
from innersearch.experiments.jobs import TableFile, TableFiles
from innersearch.experiments.summary.measures import Estimate, intervals_note, main_measures
from innersearch.plumbing.files import write_whole
from innersearch.tables.files import read_named

PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,amssymb,longtable}
\setlength{\LTcapwidth}{0.8\textwidth}
\renewcommand{\arraystretch}{1.15}
\begin{document}
\small
"""
# In LaTeX. Any other column is headed by its name.
HEADINGS = {
    "lambda_b": r"$\Lambda_B$",
    "n_train": "$N$",
    "zeta": r"$\bar\zeta$",
    "epsilon": r"$\varepsilon$",
    "test_mse": "Test MSE",
    "walk_mean": "DFS visits",
}
ROWS_ON_A_PAGE = 45
DIGITS = 3  # significant ones of a mean, and the decimals of a share
PLAIN_POWERS = range(-3, 5)  # a mean at any other power of ten is written with that power


class LatexFile(NamedTuple):
    latex: Path


def document(tables: Iterable[str]) -> str:
    """Return a LaTeX document in which each table begins a page."""
    return PREAMBLE + "\n" + "\n\\clearpage\n".join(tables) + "\n\\end{document}\n"


def short_table(cells: pd.DataFrame, alignment: str, caption: str) -> str:
    """Return an ordinary floating table, which has to fit on one page.

    The cells are LaTeX, while the caption and the columns' names are plain text. `alignment` is
    the columns' specification.
    """
    lines = [
        r"\begin{table}[!ht] \centering \small",
        rf"\caption{{{escaped(caption)}}} \smallskip",
        rf"\begin{{tabular}}{{{alignment}}}",
        _head(cells),
        *map(_row, cells.to_numpy()),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def long_table(cells: pd.DataFrame, alignment: str, caption: str) -> str:
    """Return a table that may run over several pages. Its arguments are those of `short_table`."""
    lines = [
        rf"\begin{{longtable}}{{{alignment}}}",
        rf"\caption{{{escaped(caption)}}} \\",
        rf"{_head(cells)} \endfirsthead",
        rf"{_head(cells)} \endhead",
        r"\hline \endfoot",
        *map(_row, cells.to_numpy()),
        r"\end{longtable}",
    ]
    return "\n".join(lines) + "\n"


def _head(cells: pd.DataFrame) -> str:
    return rf"\hline {_row(map(_heading, cells.columns))} \hline"


def _row(entries: Iterable[str]) -> str:
    # The braces keep a leading [ or * from being read as part of the row's end above.
    return " & ".join(f"{{{entry}}}" for entry in entries) + r" \\"


def escaped(text: str) -> str:
    """Return LaTeX that prints the text as it is."""
    return unicode_to_latex(text, unknown_char_policy="unihex")


def _heading(column: str) -> str:
    return HEADINGS.get(column) or escaped(column.replace("_", " ").capitalize())


def measures_table(name: str, rows: pd.DataFrame, note: str) -> str:
    """Return the LaTeX table of rows from `main_measures`, which may have gained further keys.

    `name` is the table's in the catalogue, and `note` ends the caption.
    """
    description = TABLES[name]
    cells = pd.DataFrame()
    alignment = ""
    for column, values in rows.items():
        if column in description.main_measures:
            is_share = column in description.shares
            cells[column] = [_with_interval(value, is_share) for value in values]
            alignment += "l"
        elif pd.api.types.is_numeric_dtype(values):
            cells[column] = [f"{value:.12g}" for value in values]
            alignment += "r"
        else:
            cells[column] = [escaped(value) for value in values]
            alignment += "l"
    table = short_table if len(cells) <= ROWS_ON_A_PAGE else long_table
    return table(cells, alignment, f"{description.shows} {note}")


def _with_interval(estimate: Estimate, is_share: bool) -> str:
    """Return a mean and its interval in LaTeX, with the same decimals and one power of ten."""
    if math.isnan(estimate.mean):
        return "--"
    # The exponent of the rounded mean, so that 9.999 counts as 10.0.
    power = int(f"{estimate.mean:.{DIGITS - 1}e}".partition("e")[2])
    if is_share:
        return _bracketed(estimate, DIGITS)
    if power in PLAIN_POWERS:
        return _bracketed(estimate, max(DIGITS - 1 - power, 0))
    scaled = Estimate(*(value / 10**power for value in estimate))
    return rf"{_bracketed(scaled, DIGITS - 1)} $\times 10^{{{power}}}$"


def _bracketed(estimate: Estimate, decimals: int) -> str:
    mean, low, high = (f"{value:.{decimals}f}" for value in estimate)
    return mean if math.isnan(estimate.low) else f"{mean} [{low}, {high}]"


def summary_latex(inputs: TableFiles, outputs: LatexFile) -> None:
    tables = [
        measures_table(name, main_measures(TABLES[name], table), intervals_note(table))
        for name, table in read_named(inputs.tables).items()
    ]
    write_whole(outputs.latex, document(tables))


def verdicts_latex(inputs: TableFile, outputs: LatexFile) -> None:
    table = pd.read_csv(inputs.table)[["claim", "paper", "measured", "verdict"]]
    caption = "The paper's claims, with what this run measured and its verdicts."
    verdicts = long_table(table.map(escaped), "p{2.5cm}p{4.5cm}p{6.3cm}p{2.5cm}", caption)
    write_whole(outputs.latex, document([verdicts]))
