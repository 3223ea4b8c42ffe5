"""The inputs and outputs that many jobs share.

A job is a function. It asks for what it needs by the names of its parameters:

- `settings`, which it reads as `settings.SECTION.NAME`. It is given just the settings that it
  reads so, and they are what the workflow watches for changes;
- `inputs` and `outputs`, each a named tuple whose fields are the names in the rule;
- `checkpoint`, if it can resume after a crash;
- any of the rule's wildcards, such as `seed`.
"""

from pathlib import Path
from typing import Any, NamedTuple


def of_problem(section: Any, problem: str, name: str) -> Any:
    """Return a problem's own setting, such as `dfs_steps`, in a job with the wildcard `problem`."""
    return getattr(section, f"{problem.replace('-', '_')}_{name}")


class TableFile(NamedTuple):
    table: Path


class TableFiles(NamedTuple):
    tables: list[Path]

    def named(self, name: str) -> list[Path]:
        """Return the files of the table with that name."""
        return [path for path in self.tables if path.stem == name]


class FigureFiles(NamedTuple):
    png: Path
    pdf: Path


class WeightsFile(NamedTuple):
    weights: Path


class WeightsAndTable(NamedTuple):
    weights: Path
    table: Path
