"""What differs between two folders of results."""

import re
from collections import defaultdict
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from innersearch.errors import InputError
from innersearch.plumbing.files import read_text
from innersearch.tables import provenance
from innersearch.tables.keys import Catalogue, Table, look_up
from innersearch.tables.wholeness import bad_values, row_names

SEED_FOLDER = r"seed-\d+"  # a copy such as `seed-0 (1)` is left out
VARIANTS_TABLE = r"(attention|claims|grid|summary.*)\.csv"  # these lie beside the seeds' folders
ROUNDING = 4 * np.finfo(float).eps  # 0.4 - 0.3 is a little over 0.1


@dataclass(frozen=True)
class Folder:
    """The results of one seed or one variant. Tables are named by their paths within it."""

    path: Path
    tables: dict[str, pd.DataFrame]
    settings: dict[str, dict[str, Any]]  # of each table
    seeds: list[int]
    broken: dict[str, list[str]]  # of each table

    @property
    def is_reference(self) -> bool:
        path = self.path.resolve()
        variant = path.parent if re.fullmatch(SEED_FOLDER, path.name) else path
        return variant.name == "reference"


def read_folders(paths: list[Path], catalogue: Catalogue) -> list[Folder]:
    """Read the folders that are to be compared.

    If one of them is a seed's folder, each variant's folder is narrowed to that seed.
    """
    for path in paths:
        require_folder(path)
    of_one_seed = [path for path in paths if _is_a_seeds(path)]
    if of_one_seed:
        seed_name = _seed_name(of_one_seed[0], catalogue)
        paths = [_narrowed(path, seed_name) for path in paths]
    return [_read_folder(path, catalogue) for path in paths]


def _is_a_seeds(path: Path) -> bool:
    """Return whether a folder holds the results of one seed, rather than those of a variant."""
    names = [file.name for file in path.glob("[!.]*.csv")]
    return not seed_folders(path) and not all(re.fullmatch(VARIANTS_TABLE, name) for name in names)


def _seed_name(path: Path, catalogue: Catalogue) -> str:
    """Return the name `seed-N` of a seed's folder.

    A renamed copy still has its seed in its provenance.
    """
    name = path.resolve().name
    seeds = _read_folder(path, catalogue).seeds
    if re.fullmatch(SEED_FOLDER, name) or len(seeds) != 1:
        return name
    return f"seed-{seeds[0]}"


def require_folder(path: Path) -> None:
    if not path.is_dir():
        raise InputError(f"{path}: no such folder")


def seed_folders(path: Path) -> list[Path]:
    return sorted(each for each in path.glob("*/") if re.fullmatch(SEED_FOLDER, each.name))


def _narrowed(path: Path, seed_name: str) -> Path:
    """Return the folder of the named seed within `path`, or else of its only seed.

    Without any seed's folder in it, that is `path` itself.
    """
    seeds = seed_folders(path)
    if path / seed_name in seeds:
        return path / seed_name
    if len(seeds) > 1:
        raise InputError(f"{path} holds several seeds; name one, such as {seeds[0]}")
    return seeds[0] if seeds else path


def _read_folder(path: Path, catalogue: Catalogue) -> Folder:
    files = sorted(file for each in (path, *seed_folders(path)) for file in each.glob("[!.]*.csv"))
    if not files:
        raise InputError(f"{path}: no tables; expected results/VARIANT or results/VARIANT/seed-N")
    tables = {}
    settings = {}
    broken = {}
    seeds = set()
    for file in files:
        name = file.relative_to(path).as_posix()
        origin = provenance.read(file)
        kind = look_up(catalogue, file)
        tables[name] = read_table(file, kind)
        broken[name] = list(bad_values(file, tables[name], kind))
        settings[name] = origin.get("settings", {})
        seeds.update(origin.get("seeds", []))
    return Folder(path, tables, settings, sorted(seeds), broken)


def read_table(path: Path, kind: Table) -> pd.DataFrame:
    """Read a table, indexed by its keys, or by row number if it is none of ours."""
    text = read_text(path, max_bytes=2**28)
    try:
        table = pd.read_csv(StringIO(text)).dropna(how="all")
    except ValueError as error:
        raise InputError(f"{path}: not a CSV table: {str(error).strip()}") from error
    keys = kind.row_keys
    table = table.assign(**{key: old for key, old in kind.later_keys.items() if key not in table})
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
    """Compare two folders value by value, and return the differences as JSON.

    The reference holds every stage, so a table that only it has is no difference.
    """
    shared = [name for name in first.tables if name in other.tables]
    tables = {n: _compare_tables(first.tables[n], other.tables[n], tolerance) for n in shared}
    only_first = [name for name in first.tables if name not in shared]
    only_other = [name for name in other.tables if name not in shared]
    unmatched = (only_first and not first.is_reference) or (only_other and not other.is_reference)
    broken = [fault for side in (first, other) for name in shared for fault in side.broken[name]]
    are_equal = bool(shared) and not unmatched and all(t["agree"] for t in tables.values())
    return {
        "first": str(first.path),
        "other": str(other.path),
        "agree": are_equal and not broken,
        "broken": broken,
        "settings": _changed_settings(first, other, shared),
        "tables_only_in_first": only_first,
        "tables_only_in_other": only_other,
        "tables": tables,
    }


def _changed_settings(first: Folder, other: Folder, tables: list[str]) -> dict[str, list[Any]]:
    """Return each setting that differs between the folders, with its two values.

    A setting on which a folder's own tables disagree is listed for each table.
    """
    pairs: dict[str, dict[str, list[Any]]] = defaultdict(dict)
    for table in tables:
        ours = first.settings[table]
        theirs = other.settings[table]
        for name in ours.keys() & theirs.keys():
            pairs[name][table] = [ours[name], theirs[name]]
    listed = {"seeds": [first.seeds, other.seeds]} if first.seeds and other.seeds else {}
    for name, by_table in pairs.items():
        usual = next(iter(by_table.values()))
        if all(pair == usual for pair in by_table.values()):
            listed[name] = usual
        else:
            listed |= {f"{name} in {table}": pair for table, pair in by_table.items()}
    return {name: pair for name, pair in sorted(listed.items()) if pair[0] != pair[1]}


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
    """Return how many rows changed by more than the tolerance, and the largest change.

    `largest_change` is None if some change has no size: text, a blank or an infinity.
    """
    a, b = (pd.to_numeric(column, errors="coerce").to_numpy(float) for column in (first, other))
    first_cells, other_cells = (
        column.to_numpy(dtype=object, na_value="") for column in (first, other)
    )
    same = (first_cells == other_cells) | (a == b)
    with np.errstate(invalid="ignore"):
        distance = np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf)
        change = np.where(same, 0, distance)
    slack = ROUNDING * np.nan_to_num(np.maximum(abs(a), abs(b)), posinf=0) if tolerance else 0
    if not change.any():
        return {"changed_rows": 0, "largest_change": 0.0, "at": None}
    return {
        "changed_rows": int((change > tolerance + slack).sum()),
        "largest_change": float(change.max()) if np.isfinite(change.max()) else None,
        "at": row_names(first.index[[change.argmax()]])[0],
    }
