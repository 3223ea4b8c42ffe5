"""The summary and the verdicts as LaTeX documents of one table each."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from innersearch.experiments.jobs import TableFile
from innersearch.plumbing.files import write_whole

PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,amssymb,longtable}
\begin{document}
\small
"""


class LatexFile(NamedTuple):
    latex: Path


def document(table: pd.DataFrame, alignment: str) -> str:
    """Return a LaTeX document that holds the table. `alignment` is its columns' specification."""

    def row(cells: list[str]) -> str:
        # The braces keep a leading [ or * from being read as part of the row's end above.
        escaped = (unicode_to_latex(cell, unknown_char_policy="unihex") for cell in cells)
        return " & ".join(f"{{{cell}}}" for cell in escaped) + r" \\"

    lines = [
        rf"\begin{{longtable}}{{{alignment}}}",
        row([name.capitalize() for name in table]) + r" \hline \endhead",
        *(row(cells) for cells in table.to_numpy().tolist()),
        r"\end{longtable}",
        r"\end{document}",
    ]
    return PREAMBLE + "\n".join(lines) + "\n"


def summary_latex(inputs: TableFile, outputs: LatexFile) -> None:
    table = pd.read_csv(inputs.table)
    for column in ("mean", "low", "high"):
        table[column] = table[column].map("{:.4g}".format, na_action="ignore")
    write_whole(outputs.latex, document(table.fillna("").astype(str), "lllrrrr"))


def verdicts_latex(inputs: TableFile, outputs: LatexFile) -> None:
    table = pd.read_csv(inputs.table)[["claim", "paper", "measured", "verdict"]]
    write_whole(outputs.latex, document(table, "lp{5cm}p{6.5cm}l"))
