"""`innersearch solve`."""

import json
import sys
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from innersearch.solving.solver import solve


def run(file: Path, as_json: bool, **options: Any) -> int:
    solution = solve(file, **options)
    for note in solution.notes:
        print(f"innersearch: {note}", file=sys.stderr)
    if as_json:
        print(
            json.dumps(
                {
                    name: getattr(solution, name)
                    for name in ("walk", "matches_teacher", "reached_goal")
                }
            )
        )
    else:
        path: list[Hashable] = []
        for name in solution.walk:
            if path[-2:-1] == [name]:
                path.pop()
                line = f"back to {name}"
            else:
                path.append(name)
                line = f"{name}  {solution.labels.get(name, '')}"
            print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line).rstrip())
    return 0 if solution.matches_teacher else 1
