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


def verdicts(tables: Tables, sweep_tree: str, training_tree: str) -> pd.DataFrame:
    """Judge every claim, and return a row for each.

    `sweep_tree` and `training_tree` describe the trees behind the two halves of Figure 1.
    """
    rows = []
    for claim in CLAIMS:
        # Not every run has first_size.csv.
        evidence = {name: tables[name] for name in claim.tables if name in tables}
        verdict, measured = claim.judge(evidence)
        rows.append(
            {
                "claim": claim.name,
                "paper": claim.paper,
                "measured": measured,
                "verdict": verdict,
                "criterion": claim.criterion,
                "covers": claim.covers.format(sweep_tree=sweep_tree, training_tree=training_tree),
                "tables": " ".join(evidence),
                "figures": " ".join(claim.figures),
            }
        )
    return pd.DataFrame(rows)


def tree_in_words(section: str, branching: int, levels: int) -> str:
    """Describe the full tree of a section of the settings, and say whether it is the paper's."""
    stated = Settings().stated_by_the_paper()
    papers = stated[f"{section}.branching"], stated[f"{section}.levels"]
    nodes = sum(branching**level for level in range(levels))
    if (branching, levels) == papers:
        return f"the paper's tree of {nodes:,} nodes"
    return f"a tree of {nodes:,} nodes that is not the paper's"


class Inputs(NamedTuple):
    tables: list[Path]
    first_size: list[Path]  # empty where Figure 1's verdict cannot use the sensitivity grid


def claims_table(settings: Settings, inputs: Inputs, outputs: TableFile) -> None:
    """Write the verdicts. A learning curve for another problem says nothing of the paper's."""
    tables = read_named([*inputs.tables, *inputs.first_size])
    sweep_tree = tree_in_words("sweep", settings.sweep.branching, settings.sweep.levels)
    training_tree = tree_in_words("train", settings.train.branching, settings.train.levels)
    table = verdicts(tables, sweep_tree, training_tree)
    problem = settings.train.problem
    gap = settings.train.gap
    if not is_the_papers(problem, gap):
        is_the_curve = table["claim"] == "Figure 1 right"
        table.loc[is_the_curve, "verdict"] = "inconclusive"
        table.loc[is_the_curve, "measured"] = (
            f"This run trains on {in_words(problem, gap)}, which is not the paper's experiment."
        )
    write_table(outputs.table, table)
