"""A folder's tables as samples: for each row and column, one value from each seed."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from innersearch.errors import InputError
from innersearch.tables import provenance
from innersearch.tables.comparison import read_table, require_folder, seed_folders
from innersearch.tables.keys import Catalogue, Table
from innersearch.tables.wholeness import faults

NORMAL_95 = stats.norm.ppf(0.975)
SMALLEST = 1e-12  # a smaller error is arithmetic's, and counts as this
LEAST_LOG_NOISE = 0.002  # so that a change of under about 1% never counts


Seeds = dict[Path, pd.DataFrame]  # one table of each seed, by its file


@dataclass(frozen=True)
class Samples:
    """The compared tables of one folder, seed by seed, with their settings and their faults."""

    path: Path
    tables: dict[str, Seeds]  # by name
    settings: dict[str, Any]
    seeds: frozenset[int] = frozenset()  # by the provenance
    edited: tuple[Path, ...] = ()
    broken: dict[str, list[str]] = field(default_factory=dict)  # the faults of each table
    absent: dict[str, list[str]] = field(default_factory=dict)  # the folders without each table


def read_samples(path: Path, catalogue: Catalogue, only: Collection[Path] | None = None) -> Samples:
    """Read the compared tables of a variant's folder or a seed's.

    With `only`, read just those of its files.
    """
    require_folder(path)
    tables: dict[str, Seeds] = {}
    settings: dict[str, Any] = {}
    seeds: set[int] = set()
    edited: list[Path] = []
    broken = {}
    absent = {}
    for name, table in catalogue.items():
        candidates = [folder / f"{name}.csv" for folder in seed_folders(path) or [path]]
        candidates = [file for file in candidates if only is None or file in only]
        files = [file for file in candidates if file.is_file()]
        if files and table.compared:
            tables[name] = {file: read_table(file, table) for file in files}
            shared, drawn = _common_origin(files)
            settings = settings | shared
            seeds = seeds | drawn
            edited += filter(provenance.is_edited, files)
            broken[name] = list(faults(tables[name], table, _never_written(tables[name], table)))
            missing = [file for file in candidates if file not in files]
            broken[name] += [
                f"{file} is missing, though its provenance is there"
                for file in missing
                if provenance.read(file)
            ]
            absent[name] = [file.parent.name for file in missing]
    if not tables:
        raise InputError(f"{path}: no tables; expected results/VARIANT or results/VARIANT/seed-N")
    return Samples(path, tables, settings, frozenset(seeds), tuple(edited), broken, absent)


def _never_written(seeds: Seeds, table: Table) -> list[str]:
    """Return the columns that these files lack because an older release made them."""
    versions = [provenance.read(file).get("format_version") for file in seeds]
    if any(version in provenance.VERSIONS_WITH_ALL_COLUMNS for version in versions):
        return []
    return [name for name in table.later_columns if all(name not in f for f in seeds.values())]


def _common_origin(files: list[Path]) -> tuple[dict[str, Any], set[int]]:
    """Return the settings and the seeds behind the files of one table.

    Refuse files whose settings differ, or that repeat a seed.
    """
    settings: dict[str, Any] = {}
    seeds: set[int] = set()
    for file in files:
        record = provenance.read(file)
        provenance.join(settings, record.get("settings", {}), file)
        if repeated := seeds.intersection(record.get("seeds", [])):
            raise InputError(f"{file} is a copy of seed {min(repeated)}, and would count twice")
        seeds.update(record.get("seeds", []))
    return settings, seeds


def has_column(seeds: Seeds, table: Table, column: str) -> bool:
    """Return whether every seed has the column, and any column that counts its trees."""
    count = table.shares.get(column)
    needed = {column, count} if isinstance(count, str) and count != "sample" else {column}
    return all(needed <= set(frame) for frame in seeds.values())


def by_seed(seeds: Seeds, table: Table, column: str) -> pd.DataFrame:
    """Return a column's mean for each key, as [row, seed's folder]. Blank rows are left out."""
    means = {
        str(file.parent): frame[column].astype(float).groupby(table.keys).mean()
        for file, frame in seeds.items()
    }
    return pd.concat(means, axis=1).dropna()


def to_even_scale(values: Any, is_share: bool) -> Any:
    """Map values to a scale on which the noise depends little on the value."""
    if is_share:
        return np.arcsin(np.sqrt(np.clip(values, 0, 1)))
    return np.log(np.maximum(values, SMALLEST))


def from_even_scale(values: Any, is_share: bool) -> Any:
    """Map values from the scale of `to_even_scale` back to their own units."""
    with np.errstate(over="ignore"):
        return np.sin(np.clip(values, 0, np.pi / 2)) ** 2 if is_share else np.exp(values)


def sampling_variances(seeds: Seeds, table: Table, column: str) -> pd.DataFrame:
    """Return the variance that each seed's finite sample alone causes, as [row, seed].

    It is measured on the scale of `to_even_scale`.
    """
    return pd.concat([_variance(frame, table, column) for frame in seeds.values()], axis=1)


def _variance(frame: pd.DataFrame, table: Table, column: str) -> pd.Series:
    """Return one seed's sampling variance for each row, on the even scale."""
    rows = frame[column].astype(float).groupby(table.keys)
    if column in table.shares:
        # On the even scale, a share of n outcomes has a variance of about 1 / 4n.
        out_of = table.shares[column]
        if out_of == "sample":
            return 1 / (4 * rows.size())
        if isinstance(out_of, str):
            return 1 / (4 * frame[out_of].groupby(table.keys).sum())
        return pd.Series(1 / (4 * out_of), rows.size().index)
    error = rows.sem()
    if f"{column}_high" in frame:
        error = (frame[f"{column}_high"].groupby(table.keys).mean() - rows.mean()) / NORMAL_95
    relative = error / rows.mean().clip(lower=SMALLEST)
    # A mean of positive numbers has a relative error of at most 1, whatever a wrong interval says.
    return relative.fillna(0).clip(LEAST_LOG_NOISE, 1) ** 2
