"""Stack the tables of several jobs into one."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from innersearch.experiments.jobs import TableFile
from innersearch.results.tables import write_table


class Parts(NamedTuple):
    parts: list[Path]


def stack(inputs: Parts, outputs: TableFile) -> None:
    write_table(outputs.table, pd.concat(map(pd.read_csv, inputs.parts)))
