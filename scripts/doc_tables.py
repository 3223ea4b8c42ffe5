"""What the generated tables of the docs share."""

from pathlib import Path

import pandas as pd

from innersearch.tables.files import read_seeds

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "results/reference"


def all_seeds(name: str) -> pd.DataFrame:
    """Return the reference's table of that name, stacked over its seeds."""
    return read_seeds(sorted(REFERENCE.glob(f"seed-*/{name}.csv")))


def markdown(table: pd.DataFrame) -> str:
    """Return a table as Markdown, without its index."""
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    cells = ([str(cell).replace("|", r"\|") for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)
