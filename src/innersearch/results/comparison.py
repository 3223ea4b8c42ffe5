"""What differs between two folders of results."""

from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from innersearch.errors import InputError
from innersearch.plumbing.files import read_text
from innersearch.results import provenance
from innersearch.results.keys import Catalogue, look_up


@dataclass(frozen=True)
class Folder:
    """A seed's or a variant's. Tables are named by their paths within it."""

    path: Path
    tables: dict[str, pd.DataFrame]
    settings: dict[str, Any]

    @property
    def is_reference(self) -> bool:
        return "reference" in self.path.resolve().parts[-2:]


def read_folders(paths: list[Path], catalogue: Catalogue) -> list[Folder]:
    """Beside a seed's folder, a variant's stands for its own folder of that seed."""
    for path in paths:
        require_folder(path)
    of_one_seed = [path for path in paths if not seed_folders(path)]
    if of_one_seed:
        paths = [_narrowed(path, of_one_seed[0].resolve().name) for path in paths]
    return [_read_folder(path, catalogue) for path in paths]


def require_folder(path: Path) -> None:
    if not path.is_dir():
        raise InputError(f"{path}: no such folder")


def seed_folders(path: Path) -> list[Path]:
    return sorted(folder for folder in path.glob("seed-*") if folder.is_dir())


def _narrowed(path: Path, seed_name: str) -> Path:
    """The folder of the named seed, or else of the only one."""
    seeds = seed_folders(path)
    if path / seed_name in seeds:
        return path / seed_name
    if len(seeds) > 1:
        raise InputError(f"{path} holds several seeds; name one, such as {seeds[0]}")
    return seeds[0] if seeds else path


def _read_folder(path: Path, catalogue: Catalogue) -> Folder:
    files = sorted([*path.glob("[!.]*.csv"), *path.glob("seed-*/[!.]*.csv")])
    if not files:
        raise InputError(f"{path}: no tables; expected results/VARIANT or results/VARIANT/seed-N")
    origins = [provenance.read(file) for file in files]
    settings = {name: v for each in origins for name, v in each.get("settings", {}).items()}
    if seeds := sorted({seed for each in origins for seed in each.get("seeds", [])}):
        settings["seeds"] = seeds
    tables = {
        file.relative_to(path).as_posix(): read_table(file, look_up(catalogue, file).row_keys)
        for file in files
    }
    return Folder(path, tables, settings)


def read_table(path: Path, keys: list[str]) -> pd.DataFrame:
    """Indexed by its keys, or by row number if it is none of ours."""
    text = read_text(path, max_bytes=2**28)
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
        raise InputError(
            f"{path}: two rows have {row_names(table[table.index.duplicated()].index)[0]}"
        )
    return table


def compare(first: Folder, other: Folder, tolerance: float) -> dict[str, Any]:
    """As JSON. The reference holds every stage, so a table that only it has is no difference."""
    shared = [name for name in first.tables if name in other.tables]
    tables = {n: _compare_tables(first.tables[n], other.tables[n], tolerance) for n in shared}
    only_first = [name for name in first.tables if name not in shared]
    only_other = [name for name in other.tables if name not in shared]
    unmatched = (only_first and not first.is_reference) or (only_other and not other.is_reference)
    return {
        "first": str(first.path),
        "other": str(other.path),
        "agree": bool(shared) and not unmatched and all(t["agree"] for t in tables.values()),
        "settings": {
            name: [value, other.settings[name]]
            for name, value in sorted(first.settings.items())
            if other.settings.get(name, value) != value
        },
        "tables_only_in_first": only_first,
        "tables_only_in_other": only_other,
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
        "rows_only_in_first": row_names(first.index[~first.index.isin(rows)]),
        "rows_only_in_other": row_names(other.index[~other.index.isin(rows)]),
        "columns_only_in_first": [name for name in first if name not in columns],
        "columns_only_in_other": [name for name in other if name not in columns],
    }
    agree = not any(only.values()) and not any(c["changed_rows"] for c in columns.values())
    return {"agree": agree, "shared_rows": len(rows), "columns": columns, **only}


def _compare_columns(first: pd.Series, other: pd.Series, tolerance: float) -> dict[str, Any]:
    """`largest_change` is None if some change has no size: text, a blank or an infinity."""
    a, b = (pd.to_numeric(column, errors="coerce").to_numpy(float) for column in (first, other))
    first_cells, other_cells = (
        column.astype(object).fillna("").to_numpy() for column in (first, other)
    )
    same = (first_cells == other_cells) | (a == b)
    with np.errstate(invalid="ignore"):
        change = np.where(same, 0, np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf))
    if not change.any():
        return {"changed_rows": 0, "largest_change": 0.0, "at": None}
    return {
        "changed_rows": int((change > tolerance).sum()),
        "largest_change": float(change.max()) if np.isfinite(change.max()) else None,
        "at": row_names(first.index[[change.argmax()]])[0],
    }


def row_names(index: pd.Index) -> list[str]:
    records = index.to_frame(index=False).to_dict("records")
    return [" ".join(f"{key}={value}" for key, value in record.items()) for record in records]
