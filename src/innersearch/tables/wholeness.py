"""What is broken or missing in a table. A comparison never takes that for agreement."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from innersearch.tables.keys import Table


def bad_values(file: Path, frame: pd.DataFrame, table: Table) -> Iterator[str]:
    """Yield a fault for each column that holds an impossible value.

    It checks the compared columns that the file has, and the upper ends of magnitudes' intervals.
    """
    for column in (*table.compared, *(f"{name}_high" for name in table.magnitudes)):
        if column not in frame:
            continue
        cells = frame[column]
        values = pd.to_numeric(cells, errors="coerce").astype(float)
        bottom, top = table.range_of(column)
        is_right = np.isfinite(values) & values.between(bottom, top)
        # The interval of a single tree is blank.
        if column in table.blanks or column not in table.compared:
            is_right |= cells.isna()
        if len(wrong := cells[~is_right]):
            found = "blank" if pd.isna(wrong.iloc[0]) else wrong.iloc[0]
            wanted = f"from {bottom:g} to {top:g}" if top < np.inf else f"of {bottom:g} or more"
            where = _some_rows(wrong.index)
            yield f"{file}: {column} is {found} at {where}, and should be a finite number {wanted}"


def faults(seeds: Mapping[Path, pd.DataFrame], table: Table, excused: list[str]) -> Iterator[str]:
    """Yield all that is broken or missing in one table, which is given for each seed by its file.

    The `excused` columns may be missing.
    """
    counts = [count for count in table.shares.values() if isinstance(count, str)]
    in_any_seed = {column for frame in seeds.values() for column in frame}
    needed = {*table.compared, *counts, *in_any_seed} - {"sample", *excused}
    for file, frame in seeds.items():
        if frame.empty:
            yield f"{file} has no rows"
        for column in sorted(needed - set(frame)):
            yield f"{file} has no column {column}"
        yield from bad_values(file, frame, table)
    filled = {file: frame for file, frame in seeds.items() if not frame.empty}
    for file, rows in _lacking(filled, table):
        yield f"{file} lacks rows that other seeds have, at {rows}"
    for column in sorted(set(table.blanks).intersection(table.compared, *filled.values())):
        for file, rows in _lacking(filled, table, column):
            yield f"{file} lacks values of {column} that other seeds have, at {rows}"


def _lacking(
    seeds: Mapping[Path, pd.DataFrame], table: Table, column: str | None = None
) -> Iterator[tuple[Path, str]]:
    """Yield each file that has fewer rows under some key than another has, with those keys.

    Given a column, it counts that column's values instead of the rows.
    """
    if not seeds:
        return
    rows = [frame.groupby(table.keys, dropna=False) for frame in seeds.values()]
    counts = pd.concat([each[column].count() if column else each.size() for each in rows], axis=1)
    counts = counts.fillna(0)
    for place, file in enumerate(seeds):
        is_short = counts.iloc[:, place] < counts.max(axis=1)  # [key]
        if is_short.any():
            yield file, _some_rows(counts.index[is_short])


def _some_rows(index: pd.Index) -> str:
    """Name the first of the rows, and say how many more there are."""
    more = f" and {len(index) - 1:,} more" if len(index) > 1 else ""
    return row_names(index[:1])[0] + more


def row_names(index: pd.Index) -> list[str]:
    """Return a name for each row of an index, such as `zeta=0.1 depth=8`."""
    records = index.to_frame(index=False).to_dict("records")
    return [" ".join(f"{key}={value}" for key, value in record.items()) for record in records]
