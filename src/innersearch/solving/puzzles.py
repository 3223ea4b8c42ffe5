"""The Game of 24, searched by the causal controller of Problem III."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from innersearch.problems.causal import CausalImplicit
from innersearch.problems.controller import Controller
from innersearch.problems.formats.generated import Record
from innersearch.search import game24


class Answer(NamedTuple):
    expression: str | None
    visits: int  # the root and the returns included
    matches_teacher: bool


@cache
def controller() -> Controller:
    policy = CausalImplicit(
        nodes=game24.MAX_NODES,
        dimension=64,
        reward_bound=(game24.BRANCHING - 1) / 2,
        reward_gap=1,
        branching=game24.BRANCHING,
        thought_bound=game24.THOUGHT_BOUND,
    )
    return Controller(policy, dtype=np.float32)


def play(numbers: Sequence[int], greedy: bool = False) -> Answer:
    """Greedy search is the same walk, ended at its first leaf."""

    def ends(step: Record) -> bool:
        left = _numbers_left(step)
        return left == (game24.TARGET,) or (greedy and len(left) == 1)

    puzzle = game24.Puzzle(numbers)
    run = controller().run(puzzle.tree, until=ends)
    last = run.steps[-1]
    solved = run.exact and _numbers_left(last) == (game24.TARGET,)
    return Answer(puzzle.expression(last.node) if solved else None, len(run.walk), run.exact)


def _numbers_left(step: Record) -> game24.Numbers:
    return game24.from_thought(step.thought) if step.visit else ()
