"""What `evaluate` and `find_failure` need of anything that walks trees."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from innersearch.errors import InputError, shown
from innersearch.plumbing.progress import progress
from innersearch.trees.mistakes import Verdict, judged
from innersearch.trees.search import Search
from innersearch.trees.specs import SearchSpec
from innersearch.trees.teachers import Teacher
from innersearch.trees.tree import Tree


class TreeLimits(NamedTuple):
    """The trees that a searcher takes. None means that there is no such limit."""

    names: int | None = None  # nodes are named from 1 to this
    children: int | None = None
    levels: int | None = None  # rewards are the whole numbers below this, and not real ones
    reward_bound: float = 1
    reward_gap: float = 0
    compares_all_nodes: bool = False
    search: Search | None = None  # its own, whose goals and skipped rewards a tree should keep rare


class Searcher(ABC):
    """Anything that can be judged: one of our models, a `TextModel`, or a plain function."""

    is_black_box = True  # whether each walk is a call to the user's code, and so worth counting
    calls_may_cost_money = False

    @abstractmethod
    def default_teacher(self) -> SearchSpec | None:
        """Return the search that judges it unless the user names one. None means its own."""

    @abstractmethod
    def verdicts(self, trees: list[Tree], teacher: SearchSpec | None, check: bool) -> list[Verdict]:
        """Walk each tree, and compare the walk with the teacher's.

        Without `check`, a tree may lie outside the bounds for which the searcher was made.
        """

    def require_fit(self, tree: Tree, check: bool) -> None:  # noqa: B027
        """Refuse a tree that the searcher cannot take."""

    def tree_limits(self) -> TreeLimits:
        """Return the limits within which `find_failure` draws trees."""
        return TreeLimits()

    def leads(self, trees: list[Tree]) -> np.ndarray:
        """Return, for each tree, the least lead of the right symbol along the teacher's walk.

        That is a shortcut to the verdicts. It is NaN wherever only a real walk can tell.
        """
        return np.full(len(trees), np.nan)

    @property
    def clear_lead(self) -> float:
        """The lead above which a walk is sure to be exact."""
        return np.inf

    def account_of_failure(self, tree: Tree) -> str | None:
        """Return a sentence on what it did with a tree, if there is more to say than its walk."""
        return None


class FunctionSearcher(Searcher):
    """A user's function from a tree to the nodes of its walk."""

    def __init__(self, function: Teacher):
        self._function = function

    def default_teacher(self) -> SearchSpec:
        raise InputError('a function needs a teacher to be judged by, such as teacher="dfs"')

    def verdicts(self, trees: list[Tree], teacher: SearchSpec | None, check: bool) -> list[Verdict]:
        assert teacher
        jumps = teacher.compares_all_nodes
        return [
            judged(self._function(tree), teacher.walk(tree), tree, jumps=jumps)
            for tree in progress(trees, "evaluate")
        ]


def as_searcher(given: Searcher | Teacher, function: str) -> Searcher:
    """Return what a user gave to the function of that name, as a searcher."""
    if isinstance(given, Searcher):
        return given
    if not callable(given):
        raise InputError(f"{function} takes a controller or a function, not {shown(given)}")
    return FunctionSearcher(given)
