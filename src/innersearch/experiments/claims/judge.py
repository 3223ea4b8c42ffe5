"""claims.csv, from the tables of every seed."""

from pathlib import Path
from typing import NamedTuple

from innersearch.claims.verdicts import verdicts
from innersearch.experiments.jobs import TableFile
from innersearch.results.tables import read_named, write_table


class Inputs(NamedTuple):
    tables: list[Path]
    first_size: list[Path]  # empty where the run has no sensitivity grid, or lacks the sizes


def claims_table(inputs: Inputs, outputs: TableFile) -> None:
    write_table(outputs.table, verdicts(read_named([*inputs.tables, *inputs.first_size])))
