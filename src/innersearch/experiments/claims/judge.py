"""claims.csv, from the tables of every seed."""

from innersearch.claims.verdicts import verdicts
from innersearch.experiments.jobs import TableFile, TableFiles
from innersearch.results.tables import read_named, write_table


def claims_table(inputs: TableFiles, outputs: TableFile) -> None:
    write_table(outputs.table, verdicts(read_named(inputs.tables)))
