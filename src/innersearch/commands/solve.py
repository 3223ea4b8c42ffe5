"""`innersearch solve`."""

import json
import sys
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

from innersearch.apps.solve import Solution, solve


def run(file: Path, as_json: bool, **options: Any) -> int:
    """Search a tree's file and print the walk. Return 1 if it is not the teacher's."""
    solution = solve(file, **options)
    for note in solution.notes:
        print(f"innersearch: {note}", file=sys.stderr)
    if as_json:
        fields = ("walk", "matches_teacher", "reached_goal")
        print(json.dumps({name: getattr(solution, name) for name in fields}))
    else:
        for line in _lines(solution):
            print(_printable(line).rstrip())
    return 0 if solution.matches_teacher else 1


def _lines(solution: Solution) -> Iterator[str]:
    """Yield a line for each step: the node's name and label, or the node that it goes back to."""
    path: list[Hashable] = []
    for name in solution.walk:
        if len(path) > 1 and name == path[-2]:
            path.pop()
            yield f"back to {name}"
        else:
            path.append(name)
            yield f"{name}  {solution.labels.get(name, '')}"


def _printable(text: str) -> str:
    """Return a text with its control characters escaped, so that no terminal obeys them."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
