"""A grid: a variant for each combination of some settings' values."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from innersearch.errors import InputError

MAX_NAME = 64  # of a variant
MAX_GRID_NAME = MAX_NAME - 9  # with room for a + and a hash


@dataclass(frozen=True)
class VariantGrid:
    """A family of variants, with one cell for each combination of its axes' values."""

    name: str
    base: str  # the variant whose other settings every cell takes
    axes: dict[str, list[Any]]  # by `section.name`
    tables: list[str] | None = None  # what it gathers; by default, what the run's targets make

    @property
    def size(self) -> int:
        """The number of cells."""
        return math.prod(map(len, self.axes.values()))

    @cached_property
    def cells(self) -> dict[str, dict[str, Any]]:
        """Each combination of values, by its variant's name. The last axis changes fastest."""
        combinations = (
            dict(zip(self.axes, values, strict=True)) for values in product(*self.axes.values())
        )
        return {self._cell_name(cell): cell for cell in combinations}

    def _cell_name(self, cell: dict[str, Any]) -> str:
        """Return the name of a cell's variant, such as `mine+adamw+64`.

        A hash takes the place of values that cannot be part of a folder's name.
        """
        words = ["_".join(map(str, v)) if isinstance(v, list) else str(v) for v in cell.values()]
        name = "+".join([self.name, *words])
        if len(name) <= MAX_NAME and all(re.fullmatch(r"[\w.-]+", word) for word in words):
            return name
        digest = hashlib.sha256(json.dumps([self.name, cell], default=str).encode()).hexdigest()
        return f"{self.name}+{digest[:8]}"


def read_grid(name: str, entry: Any) -> VariantGrid:
    """Return the grid that one entry of `grids` in the config describes."""
    example = "as in `train: {optimiser: [muon, adamw]}`"
    if not isinstance(entry, Mapping):
        raise InputError(f"grids.{name}: expected sections with lists of values, {example}")
    axes = {}
    for section, settings in entry.items():
        if section == "base":
            continue
        if not isinstance(settings, Mapping):
            raise InputError(f"grids.{name}.{section}: expected lists of values, {example}")
        for setting, values in settings.items():
            listed = list(values) if isinstance(values, list | tuple) else [values]
            if not listed:
                raise InputError(f"grids.{name}.{section}.{setting}: needs at least one value")
            axes[f"{section}.{setting}"] = listed
    if not axes:
        raise InputError(f"grids.{name}: needs a setting to vary, {example}")
    return VariantGrid(name, str(entry.get("base", "paper")), axes)


def overrides(cell: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return a cell's values nested by section, as a variant in the config gives them."""
    sections: dict[str, dict[str, Any]] = {}
    for setting, value in cell.items():
        section, _, name = setting.partition(".")
        sections.setdefault(section, {})[name] = value
    return sections
