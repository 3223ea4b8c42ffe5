"""What the generated tables of the docs share."""

from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "results/reference"
BUDGET = {
    "layers": "K",
    "heads": "J",
    "token_width": "p",
    "ffn_depth": "L_ffn",
    "ffn_width": "W_ffn",
    "value_norm": "Λ_V",
    "score_norm": "Λ_B",
    "ffn_norm": "Λ_ffn",
}


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    cells = ([str(cell).replace("|", r"\|") for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)


def three_digits(value: float) -> str:
    if pd.isna(value):
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
