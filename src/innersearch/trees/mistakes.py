"""How far a walk is right, and what kind of mistake ends it."""

from collections.abc import Iterable
from itertools import islice, pairwise
from numbers import Integral
from typing import NamedTuple

import numpy as np

from innersearch.errors import require
from innersearch.trees.tree import DUMMY, Tree

# A wrong step has the first of these kinds that fits.
MISTAKES = [
    "no answer",
    "unreadable",
    "early stop",
    "no stop",
    "illegal move",
    "early return",
    "revisit",
    "wrong node",
]


class Verdict(NamedTuple):
    """How one walk compares with the teacher's. The defaults describe an exact walk."""

    first_wrong: int | None = None  # the step; the root is step 0
    steps_right: float = 1  # the share of the teacher's steps before it
    mistake: str | None = None
    thought_error: float = np.nan
    unreadable: str | None = None  # a text model's response, if no walk could be read in it


def judged(walk: Iterable[object], wanted: list[int], tree: Tree, *, jumps: bool) -> Verdict:
    """Compare a walk with the `wanted` one, and name its first mistake.

    `jumps` says that the teacher is known to jump, whether or not it does so on this tree. A jump
    is then no illegal move.
    """
    require(walk, Iterable, "what the searcher returns", "the nodes of its walk")
    given = [_as_node(each) for each in islice(walk, len(wanted) + 1)]
    if given == wanted:
        return Verdict()
    step = 0
    while step < min(len(given), len(wanted)) and given[step] == wanted[step]:
        step += 1
    jumps = jumps or not all(_are_neighbours(tree, *move) for move in pairwise(wanted))
    return Verdict(step, step / len(wanted), _kind(given, wanted, step, tree, jumps))


def _as_node(step: object) -> int | None:
    """Return a step as an integer, or None if it is not one. Users may give tensors or floats."""
    is_array_of_one = getattr(step, "shape", None) in [(), (1,)]
    number = step.item() if is_array_of_one else step  # type: ignore[attr-defined]
    if isinstance(number, Integral) or (isinstance(number, float) and number.is_integer()):
        return int(number)
    return None


def _kind(given: list[int | None], wanted: list[int], step: int, tree: Tree, jumps: bool) -> str:
    """Return which of the `MISTAKES` the walk makes at that step, its first wrong one."""
    if step == len(given):
        return "early stop"
    node = given[step]
    current = wanted[step - 1] if step else DUMMY
    if node is None:
        return "unreadable"
    if step == len(wanted):
        return "no stop"
    if not jumps and not _are_neighbours(tree, current, node):
        return "illegal move"
    if step and node == tree.parent(current):
        return "early return"
    return "revisit" if node in wanted[:step] else "wrong node"


def _are_neighbours(tree: Tree, current: int, node: int) -> bool:
    is_parent = DUMMY not in (current, node) and node == tree.parent(current)
    return is_parent or node in tree.children(current)
