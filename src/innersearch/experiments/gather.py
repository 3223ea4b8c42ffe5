"""Stack the tables of several jobs into one."""

import pandas as pd

from innersearch.experiments.jobs import TableFile, TableFiles
from innersearch.tables.files import write_table


def stack(inputs: TableFiles, outputs: TableFile) -> None:
    write_table(outputs.table, pd.concat(map(pd.read_csv, inputs.tables)))
