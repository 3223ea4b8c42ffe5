"""A table's main measures with their intervals, as a paper would print them."""

import math
from typing import NamedTuple

import pandas as pd

from innersearch.tables.intervals import mean_interval, share_interval
from innersearch.tables.keys import Table


class Estimate(NamedTuple):
    """A mean with the ends of its 95% interval, which are NaN if it has none."""

    mean: float
    low: float
    high: float


def main_measures(description: Table, table: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each value of the table's keys, with an `Estimate` of each main measure."""
    rows = []
    for values, measured in table.groupby(description.keys):
        row = dict(zip(description.keys, values, strict=True))
        for column in description.main_measures:
            row[column] = _estimate(description, measured, column)
        rows.append(row)
    return pd.DataFrame(rows)


def _estimate(description: Table, rows: pd.DataFrame, column: str) -> Estimate:
    """Estimate a measure from the seeds' means, or from the samples of a single seed."""
    values = rows[column]
    possible = description.range_of(column)
    if rows["seed"].nunique() > 1:
        means = values.groupby(rows["seed"]).mean()
        return Estimate(means.mean(), *mean_interval(means, *possible))
    if description.shares.get(column) == "sample":
        return Estimate(values.mean(), *share_interval(values))
    if description.sample:
        return Estimate(values.mean(), *mean_interval(values, *possible))
    row = rows.iloc[0]
    low = row.get(f"{column}_low", math.nan)
    high = row.get(f"{column}_high", math.nan)
    return Estimate(row[column], low, high)


def intervals_note(table: pd.DataFrame) -> str:
    """Return a sentence that says what the intervals of a table's main measures are."""
    seeds = table["seed"].nunique()
    if seeds == 1:
        return "Brackets hold 95% intervals over the samples of one seed."
    return f"Each value is the mean of {seeds} seeds, and brackets hold Student's 95% interval."
