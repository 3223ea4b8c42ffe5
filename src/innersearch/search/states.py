"""A user's search problem as a front end of Problem III. It numbers the states and ranks them."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from innersearch.errors import InputError, shown
from innersearch.search import answers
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

    def __post_init__(self) -> None:
        self._hash = hash(self.state)

    def require_unchanged(self) -> None:
        if hash(self.state) != self._hash:
            raise answers.changed_in_place(self.state)


class States:
    """The nodes are numbered from 1, in the order in which their states were first proposed."""

    def __init__(
        self,
        root: Hashable,
        expand: Callable[[Any], Iterable[Hashable]],
        score: Callable[[Any], Any] | None,
    ):
        answers.require_state(root, "the root")
        self._expand, self._score, self._known = expand, score, {root}
        self.nodes = {1: Node(root, DUMMY)}
        self.repeats = 0
        self.shares_a_changed_part = False  # it may be a cache, and so is no error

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
        children = self._new_states(parent)
        best_first = children
        if self._score:
            for child in children:
                child.score = answers.as_number(self._score(child.state), child.state)
            best_first = sorted(children, key=lambda child: child.score, reverse=True)
        for rank, child in enumerate(best_first):
            child.rank = rank
        numbered = dict(enumerate(children, len(self.nodes) + 1))
        self.nodes |= numbered
        return list(numbered)

    def _new_states(self, number: int) -> list[Node]:
        parent, new = self.nodes[number], []
        state = parent.state
        parent.require_unchanged()
        call = f"expand({shown(state)})"
        # Holding each object keeps its id from being used again.
        seen = {id(state): (state, answers.likeness(state))}
        before = answers.containers(state)
        for count, child in enumerate(answers.as_states(self._expand(state), state), 1):
            answers.require_state(child, f"a state from {call}")
            now = answers.likeness(child)
            if seen.setdefault(id(child), (child, now))[1] != now:
                raise answers.changed_in_place(child)
            if child in self._known:
                self.repeats += 1
            else:
                self._known.add(child)
                new.append(Node(child, number))
            if len(new) > MAX_CHILDREN or count > MAX_PROPOSED:
                raise InputError(
                    f"{call} gives too many states; the limit is {MAX_CHILDREN} new ones, "
                    f"among {MAX_PROPOSED:,}"
                )
        for node in (parent, *new):
            node.require_unchanged()
        changed = {
            key for key, now in answers.containers(state).items() if before.get(key, now) != now
        }
        if changed and any(changed & answers.containers(node.state).keys() for node in new):
            self.shares_a_changed_part = True
        return new
