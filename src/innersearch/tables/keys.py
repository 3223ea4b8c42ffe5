"""What a stage says about each of its tables. It imports no pandas, since the rules read it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath


@dataclass(frozen=True)
class Table:
    """The description of one table: its keys, and how its other columns are compared."""

    keys: list[str]
    """The columns that identify a row. A plot runs along the last."""
    shows: str = ""
    """One sentence on what it holds, which is its caption in the report and in LaTeX."""
    later_keys: dict[str, str | int] = field(default_factory=dict)
    """The keys that an older release did not write, each with the value that its rows had."""
    sample: str | None = None
    """A further key, over which summaries and plots average."""
    plotted: list[str] = field(default_factory=list)
    """The columns that `diff --plot` draws."""
    summary: str | None = None
    """The name of the summary that averages it over the seeds."""
    fixed: list[str] = field(default_factory=list)
    """The columns that do not depend on the seed. `diff --across-seeds` compares them exactly."""
    magnitudes: list[str] = field(default_factory=list)
    """Positive columns that depend on the seed. Their logarithms are compared."""
    shares: dict[str, str | int] = field(default_factory=dict)
    """Columns in [0, 1] that depend on the seed, each with what it is a share of: a column that
    holds the count, `sample` for the rows that are averaged, or the count itself."""
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The possible values of a column that is no share. By default they are 0 and above."""
    blanks: list[str] = field(default_factory=list)
    """The columns in which some rows are blank on purpose."""
    later_columns: list[str] = field(default_factory=list)
    """The compared columns that an older release did not write."""

    @property
    def compared(self) -> list[str]:
        """The columns that `diff --across-seeds` compares."""
        return [*self.shares, *self.magnitudes, *self.fixed]

    @property
    def main_measures(self) -> list[str]:
        """The columns that a grid's figure and a LaTeX table show."""
        return self.plotted or [*self.shares]

    def range_of(self, column: str) -> tuple[float, float]:
        """Return the least and the greatest value that a column may hold."""
        return (0, 1) if column in self.shares else self.ranges.get(column, (0, math.inf))

    @property
    def row_keys(self) -> list[str]:
        """The keys, with the sample's key if there is one."""
        return [*self.keys, self.sample] if self.sample else self.keys


Catalogue = Mapping[str, Table]  # by the file's name, without `.csv`


def look_up(catalogue: Catalogue, file: PurePath) -> Table:
    """Return the description of the table in a file.

    `summary-claims.csv` counts as a `summary`. A table that no stage writes has no keys.
    """
    return catalogue.get(file.stem.partition("-")[0], Table(keys=[]))


def is_interval(column: str) -> bool:
    """Return whether a column holds one end of another column's interval."""
    return column.endswith(("_low", "_high"))
