"""The accuracy and the MSE at the paper's first size, in each cell of the grid."""

import pandas as pd

from innersearch.experiments.grid.settings import GridSettings
from innersearch.experiments.jobs import TableFile, TableFiles
from innersearch.tables.files import write_table


def first_size_table(settings: GridSettings, inputs: TableFiles, outputs: TableFile) -> None:
    cells = pd.DataFrame(settings.grid.cells).drop(columns="train.sizes", errors="ignore")
    rows = pd.concat(map(pd.read_csv, inputs.tables), ignore_index=True)
    write_table(outputs.table, cells.join(rows[["n_train", "test_accuracy", "test_mse"]]))
