"""claims.csv: one row for each claim, from the tables of every seed."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from innersearch.experiments.claims.criteria import constructions, figure1, learning, separation
from innersearch.experiments.claims.criteria.claim import Tables
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.experiments.train.problems import in_words, is_the_papers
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
    first_size: list[Path]  # empty where Figure 1's verdict cannot use the sensitivity grid


def claims_table(settings: Settings, inputs: Inputs, outputs: TableFile) -> None:
    """Write the verdicts. A learning curve for another problem says nothing of the paper's."""
    table = verdicts(read_named([*inputs.tables, *inputs.first_size]))
    problem = settings.train.problem
    gap = settings.train.gap
    if not is_the_papers(problem, gap):
        is_the_curve = table["claim"] == "Figure 1 right"
        table.loc[is_the_curve, "verdict"] = "inconclusive"
        table.loc[is_the_curve, "measured"] = (
            f"This run trains on {in_words(problem, gap)}, which is not the paper's experiment."
        )
    write_table(outputs.table, table)
