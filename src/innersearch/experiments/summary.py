"""Means over seeds, with Student's 95% intervals."""

from pathlib import Path

import pandas as pd

from innersearch.intervals import mean_interval
from innersearch.pipeline.job import run_job
from innersearch.table_keys import SAMPLES, is_interval, keys_of
from innersearch.tables import read_named, write_table


def summary(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = []
    for name, table in tables.items():
        keys = [key for key in keys_of(name) if key not in SAMPLES]
        by_seed = table.drop(columns=SAMPLES, errors="ignore").groupby([*keys, "seed"])
        for values, seeds in by_seed.mean(numeric_only=True).groupby(keys):
            row = " ".join(f"{key}={_plain(v)}" for key, v in zip(keys, values, strict=True))
            for column, sample in seeds.items():
                if not is_interval(column):
                    rows.append(
                        (name, row, column, len(seeds), sample.mean(), *mean_interval(sample))
                    )
    return pd.DataFrame(rows, columns=["table", "row", "column", "seeds", "mean", "low", "high"])


def _plain(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"


def main(tables: list[Path], table: Path) -> None:
    write_table(table, summary(read_named(tables)))


if __name__ == "__main__":
    run_job(main)
