"""Is a difference between two folders larger than the noise between seeds?

Each cell of a table gets Student's two-sample test, with Bonferroni's correction over all cells.
A few seeds can agree by chance, and then their spread says nothing. So a difference must also
exceed the noise that the finite number of trees causes.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from innersearch.errors import InputError
from innersearch.results.comparison import row_names
from innersearch.results.keys import Catalogue, Table
from innersearch.results.seed_samples import (
    Samples,
    by_seed,
    from_even_scale,
    sampling_variance,
    to_even_scale,
)

ERROR_RATE = 0.01
LEAST_SEEDS = 4  # on both sides together
LARGEST = 1e100  # JSON has no infinity
DIGITS_KEPT = 1e-9  # a fixed column's last digits differ between processors


class Column(NamedTuple):
    """One column of one table, on both sides."""

    table: str
    name: str
    first: pd.DataFrame  # [row, seed]
    other: pd.DataFrame
    is_share: bool
    sampling_variance: pd.Series | None  # of the difference; None for a fixed column

    @property
    def seeds(self) -> int:
        return self.first.shape[1] + self.other.shape[1]

    @property
    def is_testable(self) -> bool:
        return self.sampling_variance is not None and self.seeds >= LEAST_SEEDS


def compare_across_seeds(
    first: Samples, others: list[Samples], catalogue: Catalogue, error_rate: float = ERROR_RATE
) -> list[dict[str, Any]]:
    """As JSON, one entry for each of the others. They share the error rate."""
    columns = [list(_columns(first, other, catalogue)) for other in others]
    tests = sum(len(column.first) for each in columns for column in each if column.is_testable)
    level = error_rate / max(tests, 1)
    return [
        _compare(first, other, each, level) for other, each in zip(others, columns, strict=True)
    ]


def _columns(first: Samples, other: Samples, catalogue: Catalogue) -> Iterator[Column]:
    for name in first.tables:
        if name in other.tables:
            yield from _columns_of(name, catalogue[name], first.tables[name], other.tables[name])


def _columns_of(
    name: str, table: Table, first: list[pd.DataFrame], other: list[pd.DataFrame]
) -> Iterator[Column]:
    for column in (*table.shares, *table.magnitudes, *table.fixed):
        a, b = by_seed(first, table, column).align(by_seed(other, table, column), "inner", axis=0)
        if a.empty:
            continue
        variance = None
        if column not in table.fixed:
            both = sampling_variance(first, table, column) + sampling_variance(other, table, column)
            variance = both[a.index]
        yield Column(name, column, a, b, column in table.shares, variance)


def _compare(first: Samples, other: Samples, columns: list[Column], level: float) -> dict[str, Any]:
    if not columns:
        raise InputError(f"{first.path} and {other.path} share no row of a table")
    cells = [cell for column in columns for cell in _cells(column, level)]
    lacking = {
        column.table: LEAST_SEEDS - column.seeds
        for column in columns
        if column.sampling_variance is not None and not column.is_testable
    }
    differs = any(cell["differs"] for cell in cells)
    return {
        "first": str(first.path),
        "other": str(other.path),
        "verdict": "differ" if differs else "cannot tell" if lacking else "within noise",
        "more_seeds_needed": lacking,
        "seeds": {c.table: [c.first.shape[1], c.other.shape[1]] for c in columns},
        "settings": {
            name: [value, other.settings[name]]
            for name, value in sorted(first.settings.items())
            if other.settings.get(name, value) != value
        },
        "not_compared": list(_one_sided(first, other)),
        "shared_seeds": sorted(first.seeds & other.seeds),
        "edited": [str(path) for path in (*first.edited, *other.edited)],
        "cells": cells,
    }


def _one_sided(first: Samples, other: Samples) -> Iterator[str]:
    for own, rest in ((first, other), (other, first)):
        if names := [name for name in own.tables if name not in rest.tables]:
            yield f"{', '.join(names)}, which only {own.path} has"
        for name, frames in own.tables.items():
            if name not in rest.tables:
                continue
            if lone := int((~frames[0].index.isin(rest.tables[name][0].index)).sum()):
                yield f"{lone:,} rows of {name}, which only {own.path} has"


def _cells(column: Column, level: float) -> list[dict[str, Any]]:
    if column.sampling_variance is None:
        cells = _fixed(column)
    elif column.is_testable:
        cells = _tested(column, level)
    else:
        return []
    names = {"table": column.table, "column": column.name, "row": row_names(column.first.index)}
    return pd.DataFrame(names | cells).to_dict("records")


def _fixed(column: Column) -> dict[str, Any]:
    every = np.hstack([column.first, column.other])
    return {
        "kind": "fixed",
        "first": column.first.mean(axis=1).to_numpy(),
        "other": column.other.mean(axis=1).to_numpy(),
        "differs": np.ptp(every, axis=1) > DIGITS_KEPT * np.abs(every).max(axis=1),
    }


def _tested(column: Column, level: float) -> dict[str, Any]:
    """A share's change is a difference, and a magnitude's a factor."""
    a, b = (
        to_even_scale(side.to_numpy(), column.is_share) for side in (column.first, column.other)
    )
    centre, shift = a.mean(axis=1), b.mean(axis=1) - a.mean(axis=1)
    freedom = column.seeds - 2
    pooled = (a.var(axis=1) * a.shape[1] + b.var(axis=1) * b.shape[1]) / freedom
    between_seeds = np.sqrt(pooled * (1 / a.shape[1] + 1 / b.shape[1]))
    margin = np.maximum(
        stats.t.isf(level / 2, freedom) * between_seeds,
        stats.norm.isf(level / 2) * np.sqrt(np.asarray(column.sampling_variance)),
    )

    def change(by: np.ndarray) -> np.ndarray:
        before, after = (from_even_scale(x, column.is_share) for x in (centre, centre + by))
        return after - before if column.is_share else np.minimum(after, LARGEST) / before

    return {
        "kind": "share" if column.is_share else "magnitude",
        "first": from_even_scale(centre, column.is_share),
        "other": from_even_scale(centre + shift, column.is_share),
        "change": change(shift),
        "low": change(shift - margin),
        "high": change(shift + margin),
        "detectable": np.maximum(change(margin), -change(-margin)),
        "margins": shift / margin,  # outside [-1, 1] if it differs
        "differs": np.abs(shift) > margin,
    }
