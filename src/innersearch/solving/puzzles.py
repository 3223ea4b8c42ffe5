"""The Game of 24, searched with `explore`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from innersearch.search import game24
from innersearch.search.states import States
from innersearch.solving.explorer import USUAL_MAX_NODES, search_states
from innersearch.solving.walk_page import check_place


class Answer(NamedTuple):
    expression: str | None
    visits: int  # the root and the returns included
    matches_teacher: bool


def play(numbers: Sequence[int], greedy: bool = False, html: Path | None = None) -> Answer:
    """Greedy search is the same walk, ended at its first leaf."""

    def ends(position: game24.Position) -> bool:
        return position.numbers == (game24.TARGET,) or (greedy and len(position.numbers) == 1)

    root, page = game24.start(numbers), check_place(html)
    states, title = States(root, game24.expand, game24.promise), f"24 from {_name(root)}"
    search = search_states(states, ends, USUAL_MAX_NODES, page, title, _name)
    last = search.walk[-1]
    is_solved = search.matches_teacher and last.numbers == (game24.TARGET,)
    expression = game24.expression(root.numbers, last.history) if is_solved else None
    return Answer(expression, len(search.walk), search.matches_teacher)


def _name(position: game24.Position) -> str:
    """Such as `4 * 5: 6 10 20`, which is the last move and the numbers that remain."""
    numbers = " ".join(map(str, position.numbers))
    if not position.history:
        return numbers
    left, sign, right, _ = position.history[-1]
    return f"{left} {sign} {right}: {numbers}"
