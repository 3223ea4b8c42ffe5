"""A user's search problem as a front end of Problem III. It numbers the states and ranks them."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from numbers import Rational
from typing import Any, SupportsFloat

import numpy as np

from innersearch.errors import InputError, require_hashable, shown
from innersearch.search.codes import MAX_NODES
from innersearch.search.front_ends import Proposal
from innersearch.search.trees import DUMMY

MAX_CHILDREN = 128
# By one call of `expand`, repeats included, so that an endless one is caught.
MAX_PROPOSED = 100_000
REWARD_BOUND = (MAX_CHILDREN - 1) / 2


@dataclass
class Node:
    state: Hashable
    parent: int
    score: Any = None
    rank: int = 0  # among its siblings; 0 is the best
    children: list[int] | None = None  # as proposed; None until it is expanded


class States:
    """The nodes are numbered from 1, in the order in which their states were first proposed."""

    def __init__(
        self,
        root: Hashable,
        expand: Callable[[Any], Iterable[Hashable]],
        score: Callable[[Any], Any] | None,
    ):
        require_hashable(root, "the root")
        self._expand, self._score, self._known = expand, score, {root}
        self.nodes = {1: Node(root, DUMMY)}
        self.repeats = 0

    @property
    def has_room(self) -> bool:
        """For one more node's children, among the dictionary's symbols."""
        return len(self.nodes) + MAX_CHILDREN <= MAX_NODES

    def propose(self, thought: np.ndarray, node: int, phase: int) -> Proposal | None:
        """A state stays here and its node stands for it, so the thought is empty."""
        children = self.nodes[node].children
        if children is None:
            children = self.nodes[node].children = self._add_children(node)
        if phase > len(children):
            return None
        child = children[phase - 1]
        return Proposal([], child, REWARD_BOUND - self.nodes[child].rank)

    def path_to(self, node: int) -> list[Hashable]:
        path = []
        while node != DUMMY:
            path.append(self.nodes[node].state)
            node = self.nodes[node].parent
        return path[::-1]

    def _add_children(self, parent: int) -> list[int]:
        children = [Node(state, parent) for state in self._new_states(self.nodes[parent].state)]
        best_first = children
        if self._score:
            for child in children:
                child.score = _as_number(self._score(child.state), child.state)
            best_first = sorted(children, key=lambda child: child.score, reverse=True)
        for rank, child in enumerate(best_first):
            child.rank = rank
        numbered = dict(enumerate(children, len(self.nodes) + 1))
        self.nodes |= numbered
        return list(numbered)

    def _new_states(self, state: Hashable) -> list[Hashable]:
        proposed, new = self._expand(state), []
        call = f"expand({shown(state)})"
        if isinstance(proposed, str | bytes) or not isinstance(proposed, Iterable):
            raise InputError(
                f"{call} returned {shown(proposed)}; it should return or yield the next states, "
                "or an empty list"
            )
        for count, child in enumerate(proposed, 1):
            require_hashable(child, f"a state from {call}")
            if child in self._known:
                self.repeats += 1
            else:
                self._known.add(child)
                new.append(child)
            if len(new) > MAX_CHILDREN or count > MAX_PROPOSED:
                raise InputError(
                    f"{call} gives too many states; the limit is {MAX_CHILDREN} new ones, "
                    f"among {MAX_PROPOSED:,}"
                )
        return new


def _as_number(score: Any, state: Hashable) -> Any:
    """Integers and fractions stay exact. A tensor of one number becomes a float."""
    if isinstance(score, Rational):
        return score
    is_number = isinstance(score, SupportsFloat) and not isinstance(score, str | bytes)
    try:
        if is_number and not math.isnan(number := float(score)):
            return number
    except (TypeError, ValueError):  # an array of several numbers
        pass
    raise InputError(f"score({shown(state)}) is {shown(score)}, which is not a number")
