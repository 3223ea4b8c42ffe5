"""`innersearch score`."""

import json
import sys
from pathlib import Path
from typing import Any

from innersearch.benchmark.details import require_place_for_details, write_details
from innersearch.benchmark.scores import column_of, score_files, scores
from innersearch.benchmark.teachers import teacher_named
from innersearch.commands.plots import prepare_plot
from innersearch.errors import InputError
from innersearch.trees.mistakes import MISTAKES

COMMAND = "innersearch score"
HEADINGS = "Instruction   Nodes   Trees  Exact  95% interval    Steps right  Mistakes"


def run(
    files: list[Path], teacher: str | None, details: Path | None, plot: Path | None, as_json: bool
) -> int:
    """Judge the responses in files and in Inspect's logs, and print their scores."""
    if details and plot and details.resolve() == plot.resolve():
        raise InputError("--details and --plot name the same file")
    if details:
        require_place_for_details(details)
    if plot:
        prepare_plot(plot, COMMAND)
    scored, notes = score_files(files, teacher_named(teacher) if teacher else None)
    table = scores(scored)
    if repeats := table["repeats"].sum():
        notes.append(f"{repeats:,} rows repeat a model's tree, whose responses are then averaged")
    if plot:
        from innersearch.benchmark.figure import draw_scores  # matplotlib is slow to import

        draw_scores(table, plot, COMMAND)
    if details:
        write_details(details, scored)
    rows = table.to_dict("records")
    print(json.dumps(rows) if as_json else _as_text(rows))
    for note in notes:
        print(f"innersearch: {note}", file=sys.stderr)
    return 0


def _as_text(rows: list[dict[str, Any]]) -> str:
    """Lay the scores out as a table for the terminal."""
    # A name with a line break or a control character must not disturb the table.
    models = [row["model"] if row["model"].isprintable() else repr(row["model"]) for row in rows]
    model_width = max(map(len, ["Model", *models]))
    teacher_width = max(map(len, ["Teacher", *(row["teacher"] for row in rows)]))
    lines = [f"{'Model':<{model_width}}  {'Teacher':<{teacher_width}}  {HEADINGS}"]
    for model, row in zip(models, rows, strict=True):
        version = row["instruction_version"]
        instruction = f"version {version}" if version else "none"
        lines.append(
            f"{model:<{model_width}}  {row['teacher']:<{teacher_width}}  {instruction:<11}  "
            f"{row['nodes']:>6,} {row['trees']:>7,}  "
            f"{row['exact']:.3f}  {row['exact_low']:.3f} to {row['exact_high']:.3f}  "
            f"{row['steps_right']:>11.3f}  {_mistakes_in(row)}"
        )
    return "\n".join(lines)


def _mistakes_in(row: dict[str, Any]) -> str:
    """List a row's mistakes. A count is a fraction where a tree's responses differ."""
    counts = {kind: row[column_of(kind)] for kind in MISTAKES}
    listed = [f"{round(count, 2):,.10g} {kind}" for kind, count in counts.items() if count]
    return ", ".join(listed) or "none"
