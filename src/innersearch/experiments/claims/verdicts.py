"""claims.csv: one row for each claim, from the tables of every seed."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from innersearch.experiments.claims.criteria import constructions, figure1, learning, separation
from innersearch.experiments.claims.criteria.claim import Tables
from innersearch.experiments.jobs import TableFile
from innersearch.tables.files import read_named, write_table

CLAIMS = [  # in the paper's order, with its figure last
    *constructions.THEOREMS,
    *learning.THEOREMS,
    *constructions.APPENDICES,
    *separation.THEOREMS,
    *figure1.PANELS,
]


def verdicts(tables: Tables) -> pd.DataFrame:
    """Judge every claim, and return a row for each."""
    rows = []
    for claim in CLAIMS:
        verdict, measured = claim.judge(tables)
        rows.append((claim.name, claim.paper, measured, verdict, claim.criterion, claim.covers))
    return pd.DataFrame(
        rows, columns=["claim", "paper", "measured", "verdict", "criterion", "covers"]
    )


class Inputs(NamedTuple):
    tables: list[Path]
    first_size: list[Path]  # empty where the run has no sensitivity grid, or lacks the sizes


def claims_table(inputs: Inputs, outputs: TableFile) -> None:
    write_table(outputs.table, verdicts(read_named([*inputs.tables, *inputs.first_size])))
