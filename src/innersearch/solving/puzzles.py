"""The Game of 24, searched with `explore`."""

from collections.abc import Sequence
from typing import NamedTuple

from innersearch.search import game24
from innersearch.solving.explorer import explore


class Answer(NamedTuple):
    expression: str | None
    visits: int  # the root and the returns included
    matches_teacher: bool


def play(numbers: Sequence[int], greedy: bool = False) -> Answer:
    """Greedy search is the same walk, ended at its first leaf."""

    def ends(position: game24.Position) -> bool:
        return position.numbers == (game24.TARGET,) or (greedy and len(position.numbers) == 1)

    root = game24.start(numbers)
    search = explore(root, game24.expand, score=game24.promise, is_goal=ends)
    last = search.walk[-1]
    is_solved = search.matches_teacher and last.numbers == (game24.TARGET,)
    expression = game24.expression(root.numbers, last.history) if is_solved else None
    return Answer(expression, len(search.walk), search.matches_teacher)
