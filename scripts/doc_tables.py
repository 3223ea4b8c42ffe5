"""What the generated tables of the docs share."""

from pathlib import Path

import pandas as pd

from innersearch.tables.files import read_seeds

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "results/reference"


def all_seeds(name: str) -> pd.DataFrame:
    return read_seeds(sorted(REFERENCE.glob(f"seed-*/{name}.csv")))


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    cells = ([str(cell).replace("|", r"\|") for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)
