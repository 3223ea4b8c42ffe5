"""What differs between two folders of results."""

from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from innersearch.errors import InputError
from innersearch.files import read_text
from innersearch.pipeline import provenance
from innersearch.table_keys import keys_of


@dataclass(frozen=True)
class Folder:
    """A seed's or a variant's. Tables are named by their paths within it."""

    path: Path
    tables: dict[str, pd.DataFrame]
    settings: dict[str, Any]

    @property
    def is_reference(self) -> bool:
        return "reference" in self.path.resolve().parts[-2:]


def read_folders(paths: list[Path]) -> list[Folder]:
    """Beside a seed's folder, a variant's stands for its own folder of that seed."""
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path}: no such folder")
    seeds = {path: sorted(p for p in path.glob("seed-*") if p.is_dir()) for path in paths}
    if single := next((path.resolve().name for path in paths if not seeds[path]), None):
        for path, own in seeds.items():
            if len(own) > 1 and path / single not in own:
                raise InputError(f"{path} holds several seeds; name one, such as {own[0]}")
        paths = [p / single if p / single in seeds[p] else (seeds[p] or [p])[0] for p in paths]
    return [_read_folder(path) for path in paths]


def _read_folder(path: Path) -> Folder:
    files = sorted([*path.glob("[!.]*.csv"), *path.glob("seed-*/[!.]*.csv")])
    if not files:
        raise InputError(f"{path}: no tables; expected results/VARIANT or results/VARIANT/seed-N")
    origins = [provenance.read(file) for file in files]
    settings = {name: v for each in origins for name, v in each.get("settings", {}).items()}
    if seeds := sorted({seed for each in origins for seed in each.get("seeds", [])}):
        settings["seeds"] = seeds
    return Folder(path, {f.relative_to(path).as_posix(): _read_table(f) for f in files}, settings)


def _read_table(path: Path) -> pd.DataFrame:
    """Indexed by its keys, or by row number if it is none of ours."""
    text, keys = read_text(path, max_bytes=2**28), keys_of(path.name)
    try:
        table = pd.read_csv(StringIO(text)).dropna(how="all")
    except ValueError as error:
        raise InputError(f"{path}: not a CSV table: {str(error).strip()}") from error
    if missing := [key for key in keys if key not in table]:
        raise InputError(
            f"{path}: no column {missing[0]!r} in the first row of comma-separated names"
        )
    table = table.set_index(keys) if keys else table.rename_axis("row")
    if table.index.has_duplicates:
        raise InputError(f"{path}: two rows have {_rows(table[table.index.duplicated()].index)[0]}")
    return table


def compare(first: Folder, other: Folder, tolerance: float) -> dict[str, Any]:
    """As JSON. The reference holds every stage, so a table that only it has is no difference."""
    shared = [name for name in first.tables if name in other.tables]
    tables = {n: _compare_tables(first.tables[n], other.tables[n], tolerance) for n in shared}
    only = [[name for name in folder.tables if name not in shared] for folder in (first, other)]
    unmatched = any(
        names and not f.is_reference for names, f in zip(only, (first, other), strict=True)
    )
    return {
        "first": str(first.path),
        "other": str(other.path),
        "agree": bool(shared) and not unmatched and all(t["agree"] for t in tables.values()),
        "settings": {
            name: [value, other.settings[name]]
            for name, value in sorted(first.settings.items())
            if other.settings.get(name, value) != value
        },
        "tables_only_in_first": only[0],
        "tables_only_in_other": only[1],
        "tables": tables,
    }


def _compare_tables(first: pd.DataFrame, other: pd.DataFrame, tolerance: float) -> dict[str, Any]:
    rows = first.index[first.index.isin(other.index)]
    columns = {
        name: _compare_columns(first.loc[rows, name], other.loc[rows, name], tolerance)
        for name in first
        if name in other
    }
    only = {
        "rows_only_in_first": _rows(first.index[~first.index.isin(rows)]),
        "rows_only_in_other": _rows(other.index[~other.index.isin(rows)]),
        "columns_only_in_first": [name for name in first if name not in columns],
        "columns_only_in_other": [name for name in other if name not in columns],
    }
    agree = not any(only.values()) and not any(c["changed_rows"] for c in columns.values())
    return {"agree": agree, "shared_rows": len(rows), "columns": columns, **only}


def _compare_columns(first: pd.Series, other: pd.Series, tolerance: float) -> dict[str, Any]:
    """`largest_change` is None if some change has no size: text, a blank or an infinity."""
    a, b = (pd.to_numeric(column, errors="coerce").to_numpy(float) for column in (first, other))
    same = (
        first.astype(object).fillna("").to_numpy() == other.astype(object).fillna("").to_numpy()
    ) | (a == b)
    with np.errstate(invalid="ignore"):
        change = np.where(same, 0, np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf))
    if not change.any():
        return {"changed_rows": 0, "largest_change": 0.0, "at": None}
    return {
        "changed_rows": int((change > tolerance).sum()),
        "largest_change": float(change.max()) if np.isfinite(change.max()) else None,
        "at": _rows(first.index[[change.argmax()]])[0],
    }


def _rows(index: pd.Index) -> list[str]:
    records = index.to_frame(index=False).to_dict("records")
    return [" ".join(f"{key}={value}" for key, value in record.items()) for record in records]
