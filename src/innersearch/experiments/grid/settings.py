from typing import Any, Protocol


class GridCells(Protocol):
    cells: list[dict[str, Any]]  # the value of each axis, by `section.name`


class GridSettings(Protocol):
    """What a job that gathers a grid reads. The workflow derives it from `grids` in the config."""

    grid: GridCells
