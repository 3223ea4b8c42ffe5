"""A folder's tables as samples: for each row and column, one value from each seed."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from innersearch.errors import InputError
from innersearch.results import provenance
from innersearch.results.comparison import read_table, require_folder, seed_folders
from innersearch.results.keys import Catalogue, Table

SMALLEST = 1e-12  # a smaller error is arithmetic's, and counts as this
LEAST_LOG_NOISE = 0.002  # so that a change of under about 1% never counts


@dataclass(frozen=True)
class Samples:
    path: Path
    tables: dict[str, list[pd.DataFrame]]  # by name, one for each seed
    settings: dict[str, Any]
    seeds: frozenset[int] = frozenset()  # by the provenance
    edited: tuple[Path, ...] = ()


def read_samples(path: Path, catalogue: Catalogue, only: Collection[Path] | None = None) -> Samples:
    """From a variant's folder or a seed's. With `only`, from just those of its files."""
    require_folder(path)
    tables: dict[str, list[pd.DataFrame]] = {}
    settings: dict[str, Any] = {}
    seeds: set[int] = set()
    edited: list[Path] = []
    for name, table in catalogue.items():
        if not (table.fixed or table.magnitudes or table.shares):
            continue
        candidates = (folder / f"{name}.csv" for folder in seed_folders(path) or [path])
        files = [file for file in candidates if file.is_file() and (only is None or file in only)]
        if files:
            tables[name] = [read_table(file, table) for file in files]
            shared, drawn = _common_origin(files)
            settings, seeds = settings | shared, seeds | drawn
            edited += filter(provenance.is_edited, files)
    if not tables:
        raise InputError(f"{path}: no tables; expected results/VARIANT or results/VARIANT/seed-N")
    return Samples(path, tables, settings, frozenset(seeds), tuple(edited))


def _common_origin(files: list[Path]) -> tuple[dict[str, Any], set[int]]:
    """Samples of one table must have the same settings, and different seeds."""
    settings: dict[str, Any] = {}
    seeds: set[int] = set()
    for file in files:
        record = provenance.read(file)
        provenance.join(settings, record.get("settings", {}), file)
        if repeated := seeds.intersection(record.get("seeds", [])):
            raise InputError(f"{file} is a copy of seed {min(repeated)}, and would count twice")
        seeds.update(record.get("seeds", []))
    return settings, seeds


def by_seed(frames: list[pd.DataFrame], table: Table, column: str) -> pd.DataFrame:
    """[row, seed], in the column's own units. A row that some seed lacks is left out."""
    means = [_numbers(frame, column).groupby(table.keys).mean() for frame in frames]
    return pd.concat(means, axis=1).dropna()


def to_even_scale(values: Any, is_share: bool) -> Any:
    """A scale on which the noise depends little on the value."""
    return (
        np.arcsin(np.sqrt(np.clip(values, 0, 1)))
        if is_share
        else np.log(np.maximum(values, SMALLEST))
    )


def from_even_scale(values: Any, is_share: bool) -> Any:
    with np.errstate(over="ignore"):
        return np.sin(np.clip(values, 0, np.pi / 2)) ** 2 if is_share else np.exp(values)


def sampling_variance(frames: list[pd.DataFrame], table: Table, column: str) -> pd.Series:
    """For each row, the variance of the seeds' mean that their finite samples alone would cause."""
    variances = pd.concat([_variance(frame, table, column) for frame in frames], axis=1)
    return variances.sum(axis=1) / len(frames) ** 2


def _variance(frame: pd.DataFrame, table: Table, column: str) -> pd.Series:
    rows = _numbers(frame, column).groupby(table.keys)
    if column in table.shares:
        out_of = table.shares[column]
        if out_of == "sample":
            return 1 / (4 * rows.size())
        if isinstance(out_of, str):
            return 1 / (4 * _numbers(frame, out_of))
        return pd.Series(1 / (4 * out_of), rows.size().index)
    error = rows.sem()
    if f"{column}_high" in frame:
        error = (_numbers(frame, f"{column}_high") - rows.mean()) / stats.norm.ppf(0.975)
    relative = error / rows.mean().clip(lower=SMALLEST)
    return relative.fillna(0).clip(lower=LEAST_LOG_NOISE) ** 2


def _numbers(frame: pd.DataFrame, column: str) -> pd.Series:
    if column not in frame:
        return pd.Series(np.nan, frame.index)
    try:
        return pd.to_numeric(frame[column]).astype(float)
    except ValueError as error:
        raise InputError(f"the column {column} should hold numbers: {error}") from None
