"""`innersearch score`."""

import json
import sys
from pathlib import Path
from typing import Any

from innersearch.benchmark.scores import column_of, score_file, scores
from innersearch.trees.mistakes import MISTAKES


def run(file: Path, teacher: str | None, as_json: bool) -> int:
    """Judge the responses in a dataset's file, and print their scores."""
    scored, notes = score_file(file, teacher)
    table = scores(scored)
    if repeats := table["repeats"].sum():
        notes.append(f"repeated trees count once; rows left out: {repeats:,}")
    rows = table.to_dict("records")
    print(json.dumps(rows) if as_json else _as_text(rows))
    for note in notes:
        print(f"innersearch: {note}", file=sys.stderr)
    return 0


def _as_text(rows: list[dict[str, Any]]) -> str:
    """Lay the scores out as a table for the terminal."""
    # A name with a line break or a control character must not disturb the table.
    models = [row["model"] if row["model"].isprintable() else repr(row["model"]) for row in rows]
    width = max(map(len, ["Model", *models]))
    headings = "Teacher     Nodes   Trees  Exact  95% interval    Steps right  Mistakes"
    lines = [f"{'Model':<{width}}  {headings}"]
    for model, row in zip(models, rows, strict=True):
        counts = {kind: row[column_of(kind)] for kind in MISTAKES}
        mistakes = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        lines.append(
            f"{model:<{width}}  {row['teacher']:<10} {row['nodes']:>6,} {row['trees']:>7,}  "
            f"{row['exact']:.3f}  {row['exact_low']:.3f} to {row['exact_high']:.3f}  "
            f"{row['steps_right']:>11.3f}  {mistakes or 'none'}"
        )
    return "\n".join(lines)
