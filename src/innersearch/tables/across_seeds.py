"""Is a difference between two folders larger than the noise between seeds?

The means of each cell get Student's two-sample test, and each seed gets the test of `outliers`.
The two share the error rate, with Bonferroni's correction over all cells.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from innersearch.tables.keys import Catalogue, Table
from innersearch.tables.outliers import noise_limit, standing_out
from innersearch.tables.seed_samples import (
    Samples,
    Seeds,
    by_seed,
    from_even_scale,
    has_column,
    sampling_variances,
    to_even_scale,
)
from innersearch.tables.wholeness import row_names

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
    sampling_variance: pd.Series | None  # of a typical seed; None for a fixed column
    twins: list[int]  # the places, after the first side's seeds, of runs that both sides hold

    @property
    def seeds(self) -> int:
        return self.first.shape[1] + self.other.shape[1]

    @property
    def is_testable(self) -> bool:
        return self.sampling_variance is not None and self.seeds >= LEAST_SEEDS


def compare_across_seeds(
    first: Samples, others: list[Samples], catalogue: Catalogue, error_rate: float = ERROR_RATE
) -> list[dict[str, Any]]:
    """Compare `first` with each of the others, and return one JSON object for each.

    `error_rate` is the chance of any false alarm in all the comparisons together.
    """
    columns = [list(_columns(first, other, catalogue)) for other in others]
    tests = sum(len(column.first) for each in columns for column in each if column.is_testable)
    level = error_rate / max(2 * tests, 1)
    return [
        _compare(first, other, each, catalogue, level)
        for other, each in zip(others, columns, strict=True)
    ]


def _whole_tables(first: Samples, other: Samples) -> list[str]:
    """Return the names of the tables that both sides have, and that are broken on neither."""
    shared = (name for name in first.tables if name in other.tables)
    return [name for name in shared if not first.broken.get(name) and not other.broken.get(name)]


def _columns(first: Samples, other: Samples, catalogue: Catalogue) -> Iterator[Column]:
    for name in _whole_tables(first, other):
        yield from _columns_of(name, catalogue[name], first.tables[name], other.tables[name])


def _columns_of(name: str, table: Table, first: Seeds, other: Seeds) -> Iterator[Column]:
    """Yield each compared column of one table, in the rows that both sides have."""
    by_folder = {file.parent.name: frame for file, frame in first.items()}
    twins = [
        len(first) + place
        for place, (file, frame) in enumerate(other.items())
        if frame.equals(by_folder.get(file.parent.name))
    ]
    for column in table.compared:
        if not has_column(first, table, column) or not has_column(other, table, column):
            continue
        first_values = by_seed(first, table, column)  # [row, seed]
        other_values = by_seed(other, table, column)
        a, b = first_values.align(other_values, "inner", axis=0)
        if a.empty:
            continue
        variance = None
        if column not in table.fixed:
            sides = [
                sampling_variances(side, table, column).loc[a.index] for side in (first, other)
            ]
            variance = pd.concat(sides, axis=1).median(axis=1)
        yield Column(name, column, a, b, column in table.shares, variance, twins)


def _compare(
    first: Samples, other: Samples, columns: list[Column], catalogue: Catalogue, level: float
) -> dict[str, Any]:
    """Return the comparison of two sides as JSON. `level` is one test's chance of an alarm."""
    cells = [cell for column in columns for cell in _cells(column, level)]
    lacking = {
        column.table: LEAST_SEEDS - column.seeds
        for column in columns
        if column.sampling_variance is not None and not column.is_testable
    }
    shared = [name for name in first.tables if name in other.tables]
    broken = [
        fault for side in (first, other) for name in shared for fault in side.broken.get(name, [])
    ]
    broken += [*_cut_short(first, other, catalogue), *_cut_short(other, first, catalogue)]
    if broken:
        verdict = "broken"
    elif any(cell["differs"] or cell["standing_out"] for cell in cells):
        verdict = "differ"
    else:
        verdict = "cannot tell" if lacking or not columns else "within noise"
    return {
        "first": str(first.path),
        "other": str(other.path),
        "verdict": verdict,
        "broken": broken,
        "more_seeds_needed": lacking,
        "seeds": {name: [len(first.tables[name]), len(other.tables[name])] for name in shared},
        "settings": {
            name: [value, other.settings[name]]
            for name, value in sorted(first.settings.items())
            if other.settings.get(name, value) != value
        },
        "not_compared": [*_left_out(first, other, catalogue), *_left_out(other, first, catalogue)],
        "shared_seeds": sorted(first.seeds & other.seeds),
        "edited": [str(path) for path in (*first.edited, *other.edited)],
        "cells": cells,
    }


def _cut_short(own: Samples, rest: Samples, catalogue: Catalogue) -> Iterator[str]:
    """Yield a fault for each edited file of `own` that lacks rows which `rest` has.

    Other settings may give other rows, but an edit that leaves fewer has lost some.
    """
    for name in _whole_tables(own, rest):
        ours, theirs = (rows_of(side.tables[name], catalogue[name]) for side in (own, rest))
        if lost := len(theirs.difference(ours)):
            for file in (file for file in own.tables[name] if file in own.edited):
                yield f"{file} was edited, and lacks {lost:,} rows that {rest.path} has"


def _left_out(own: Samples, rest: Samples, catalogue: Catalogue) -> Iterator[str]:
    """Yield a phrase for each part of `own` that cannot be compared with `rest`."""
    if names := [name for name in own.tables if name not in rest.tables]:
        yield f"{', '.join(names)}, which only {own.path} has"
    for name in _whole_tables(own, rest):
        table = catalogue[name]
        seeds = own.tables[name]
        if folders := own.absent.get(name):
            yield f"{name} of {', '.join(folders)} in {own.path}, where that table is missing"
        if older := [column for column in table.compared if not has_column(seeds, table, column)]:
            yield f"{', '.join(older)} of {name}, since an older release made {own.path}"
        if lone := len(rows_of(seeds, table).difference(rows_of(rest.tables[name], table))):
            yield f"{lone:,} rows of {name}, which only {own.path} has"
            continue
        for column in sorted(set(table.blanks).intersection(table.compared)):
            filled = [by_seed(side, table, column).index for side in (seeds, rest.tables[name])]
            if lone := len(filled[0].difference(filled[1])):
                yield f"{lone:,} values of {column} in {name}, which are blank in {rest.path}"


def rows_of(seeds: Seeds, table: Table) -> pd.Index:
    """Return the keys of a table's rows. In a whole table they are the same in every seed."""
    return next(iter(seeds.values())).groupby(table.keys).size().index


def _cells(column: Column, level: float) -> list[dict[str, Any]]:
    """Return the comparison of each row of a column, or nothing if it has too few seeds."""
    if column.sampling_variance is None:
        cells = _fixed(column)
    elif column.is_testable:
        cells = _tested(column, level)
    else:
        return []
    names = {"table": column.table, "column": column.name, "row": row_names(column.first.index)}
    return pd.DataFrame(names | cells).to_dict("records")


def _fixed(column: Column) -> dict[str, Any]:
    """Compare a column that no seed affects, whose values must agree up to rounding."""
    every = np.hstack([column.first, column.other])
    return {
        "kind": "fixed",
        "first": column.first.mean(axis=1).to_numpy(),
        "other": column.other.mean(axis=1).to_numpy(),
        "differs": np.ptp(every, axis=1) > DIGITS_KEPT * np.abs(every).max(axis=1),
        "standing_out": [{} for _ in every],
    }


def _tested(column: Column, level: float) -> dict[str, Any]:
    """Test each row of a column for a shift of its mean, and for seeds that stand out.

    A share's change is a difference, and a magnitude's a factor.
    """
    a = to_even_scale(column.first.to_numpy(), column.is_share)  # [row, seed]
    b = to_even_scale(column.other.to_numpy(), column.is_share)
    centre = a.mean(axis=1)
    shift = b.mean(axis=1) - a.mean(axis=1)
    freedom = column.seeds - 2
    pooled = (a.var(axis=1) * a.shape[1] + b.var(axis=1) * b.shape[1]) / freedom
    variance = np.asarray(column.sampling_variance)
    limit = noise_limit(np.sqrt(pooled), freedom, variance, level)
    margin = limit * np.sqrt(1 / a.shape[1] + 1 / b.shape[1])
    values = pd.concat([column.first, column.other], axis=1)
    outliers = standing_out(a, b, variance, level, column.twins)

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
        "standing_out": [
            dict(zip(values.columns[found], row[found].tolist(), strict=True))
            for row, found in zip(values.to_numpy(), outliers, strict=True)
        ],
    }
