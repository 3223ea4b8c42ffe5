"""`innersearch score`."""

import json
import sys
from pathlib import Path

from innersearch.evaluation.datasets import responses_in, scores
from innersearch.evaluation.mistakes import MISTAKES


def run(file: Path, as_json: bool) -> int:
    table = scores(responses_in(file))
    if repeats := table["repeats"].sum():
        print(
            f"innersearch: repeated trees count once; rows left out: {repeats:,}",
            file=sys.stderr,
        )
    rows = table.to_dict("records")
    if as_json:
        print(json.dumps(rows))
        return 0
    print("Teacher     Nodes   Trees  Exact  95% interval    Steps right  Mistakes")
    for row in rows:
        counts = {kind: row[kind.replace(" ", "_")] for kind in MISTAKES}
        mistakes = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        print(
            f"{row['teacher']:<10} {row['nodes']:>6,} {row['trees']:>7,}  {row['exact']:.3f}  "
            f"{row['exact_low']:.3f} to {row['exact_high']:.3f}  {row['steps_right']:>11.3f}  "
            f"{mistakes or 'none'}"
        )
    return 0
