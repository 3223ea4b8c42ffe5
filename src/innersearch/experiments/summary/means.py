"""Means over seeds, with Student's 95% intervals."""

import pandas as pd

from innersearch.experiments.catalogue import TABLES
from innersearch.experiments.jobs import TableFile, TableFiles
from innersearch.tables.files import read_named, write_table
from innersearch.tables.intervals import mean_interval
from innersearch.tables.keys import is_interval


def summary(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the mean over the seeds, and its interval, for each row and column of the tables."""
    rows = []
    for name, table in tables.items():
        keys = TABLES[name].keys
        by_seed = table.groupby([*keys, "seed"]).mean(numeric_only=True)
        columns = [c for c in by_seed if c != TABLES[name].sample and not is_interval(c)]
        for values, seeds in by_seed[columns].groupby(keys):
            row = " ".join(f"{key}={_plain(v)}" for key, v in zip(keys, values, strict=True))
            for column, sample in seeds.items():
                interval = mean_interval(sample, *TABLES[name].range_of(column))
                rows.append((name, row, column, len(seeds), sample.mean(), *interval))
    return pd.DataFrame(rows, columns=["table", "row", "column", "seeds", "mean", "low", "high"])


def _plain(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"


def summary_table(inputs: TableFiles, outputs: TableFile) -> None:
    write_table(outputs.table, summary(read_named(inputs.tables)))
