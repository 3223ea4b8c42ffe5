"""Tidy CSV tables."""

from pathlib import Path

import pandas as pd

from innersearch.plumbing.files import write_whole


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write a table as CSV, without its index.

    Twelve significant digits keep what was measured and drop the last bits of noise.
    """
    write_whole(path, table.to_csv(index=False, float_format="%.12g", lineterminator="\n"))


def read_seeds(paths: list[Path]) -> pd.DataFrame:
    """Read one table from each of several `seed-N` folders, and stack them with a `seed` column."""
    tables = [pd.read_csv(p).assign(seed=int(p.parent.name.removeprefix("seed-"))) for p in paths]
    return pd.concat(tables, ignore_index=True)


def read_named(paths: list[Path]) -> dict[str, pd.DataFrame]:
    """Read the seeds' tables, and return one stacked table for each file name among the paths."""
    names = sorted({path.stem for path in paths})
    return {name: read_seeds([path for path in paths if path.stem == name]) for name in names}
