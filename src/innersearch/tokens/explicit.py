"""The tokens of a search on an explicit tree: its edges, and then a token for each step.

Problem I (Appendix B.1) writes the node of each step. Problem II (Appendix B.2) writes the node
with its parent, and so does every other search.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from innersearch.errors import InputError
from innersearch.tokens.format import StepT, TokenFormat
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.specs import DFS, GREEDY, SearchSpec, least_gap
from innersearch.trees.tree import DUMMY, Tree

MAX_UNMASKED_NODES = 8000  # for a model in which each new token revises the earlier ones


class TreeFormat(TokenFormat[Tree, StepT]):
    """A format whose memory has a token for each edge of a `Tree`.

    Its layout has the registers `parent`, `child`, `reward` and `is_memory`.
    """

    # The largest tree and the largest family that `solve` takes
    max_solved_nodes: ClassVar[float] = math.inf
    max_solved_siblings: ClassVar[float] = math.inf

    def memory(self, instance: Tree, dictionary: Dictionary) -> np.ndarray:
        if not isinstance(instance, Tree):
            raise InputError(f"{self.name} search takes a Tree, not a {type(instance).__name__}")
        if self.checks_instances:
            self.check_tree(instance)
            self.check_dictionary(dictionary, instance.nodes.max())
        elif (largest := instance.nodes.max()) > dictionary.nodes:
            raise InputError(f"node {largest} is past the dictionary's {dictionary.nodes}")
        return self.layout.tokens(
            len(instance),
            parent=dictionary[instance.parents],
            child=dictionary[instance.nodes],
            reward=instance.rewards,
            is_memory=1,
        )

    def check_tree(self, tree: Tree) -> None:
        """Refuse a tree whose size, rewards or gaps lie outside the bounds."""
        if len(tree) > self.nodes:
            raise InputError(f"the tree has {len(tree):,} nodes; the weights allow {self.nodes:,}")
        if tree.reward_bound > self.reward_bound + self.slack:
            raise InputError(
                f"a reward has magnitude {tree.reward_bound:g}, above R = {self.reward_bound:g}"
            )
        if tree.reward_gap < self.reward_gap - self.slack:
            raise InputError(
                f"two siblings' rewards differ by {tree.reward_gap:g}, "
                f"less than Δ = {self.reward_gap:g}"
            )
        if (gap := least_gap(tree, self.compares_all_nodes)) < self.reward_gap - self.slack:
            raise InputError(
                f"two rewards differ by {gap:g}, less than Δ = {self.reward_gap:g}; "
                f"{self.name} search compares all nodes, and not only siblings"
            )


class Position(NamedTuple):
    """A step of Problem I: the node that the walk is at."""

    visit: int


class GreedyFormat(TreeFormat[Position]):
    """The tokens of Problem I, greedy search. Its memory has no edge into the root."""

    name = GREEDY.name

    def registers(self) -> dict[str, int]:
        d = self.dimension
        return {
            "parent": d,  # x_1
            "child": d,  # x_2: an edge's child, or a state's node
            "reward": 1,  # x_3
            "is_memory": 1,  # x_4; after the first FFN, 1 on every token
            "weighted_parent": d,  # x_5
            "best_child": d,  # x_6
        }

    def memory(self, instance: Tree, dictionary: Dictionary) -> np.ndarray:
        return super().memory(instance, dictionary)[instance.parents != DUMMY]

    def teacher(self, instance: Tree) -> Iterator[Position]:
        return map(Position, GREEDY.visits(instance))

    def encode(self, step: Position, dictionary: Dictionary) -> np.ndarray:
        return self.layout.tokens(child=dictionary[step.visit])

    def decode(self, token: np.ndarray, dictionary: Dictionary) -> Position:
        return Position(dictionary.nearest(self.layout.child.read(token)))

    def stops(self, instance: Tree, step: Position) -> bool:
        """Return whether the step is at a leaf, where the model's output would mean nothing."""
        return not instance.children(step.visit)

    @property
    def max_tokens(self) -> int:
        return 2 * self.nodes

    def symbols(self, step: Position) -> dict[str, int]:
        return {"child": step.visit}


class State(NamedTuple):
    """A step of Problem II: the node that the walk is at, with its parent."""

    parent: int
    node: int

    @property
    def visit(self) -> int | None:
        return None if self.node == DUMMY else self.node


class DfsFormat(TreeFormat[State]):
    """The tokens of Problem II, depth-first search."""

    name = DFS.name
    max_solved_nodes: ClassVar[float] = MAX_UNMASKED_NODES

    def registers(self) -> dict[str, int]:
        d = self.dimension
        return {
            "parent": d,  # P
            "child": d,  # C: an edge's child
            "current": d,  # W: a state's node
            "back": d,  # B: scratch
            "reward": 1,  # r
            "is_memory": 1,  # m
            "is_state": 1,  # s
            "soft_unvisited": 1,  # η
            "unvisited": 1,  # χ
            "route": 1,  # rt
        }

    def teacher(self, instance: Tree) -> Iterator[State]:
        return (State(instance.parent(node), node) for node in DFS.visits(instance))

    def stops(self, instance: Tree, step: State) -> bool:
        """Return whether the step is at the dummy.

        There is no stop token, but from an exhausted root the model returns to the dummy.
        """
        return step.node == DUMMY

    def encode(self, step: State, dictionary: Dictionary) -> np.ndarray:
        parent = dictionary[step.parent]
        current = dictionary[step.node]
        return self.layout.tokens(parent=parent, current=current, is_state=1)

    def decode(self, token: np.ndarray, dictionary: Dictionary) -> State:
        parent = dictionary.nearest(self.layout.parent.read(token))
        node = dictionary.nearest(self.layout.current.read(token))
        return State(parent, node)

    def symbols(self, step: State) -> dict[str, int]:
        return {"parent": step.parent, "current": step.node}

    def stop_symbols(self) -> dict[str, int]:
        return {"current": DUMMY}


@dataclass(frozen=True, kw_only=True)
class TaughtFormat(DfsFormat):
    """Problem II's tokens, with any other search as their teacher."""

    search: SearchSpec

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.search.name

    @property
    def compares_all_nodes(self) -> bool:  # type: ignore[override]
        return self.search.compares_all_nodes

    @property
    def reads_values(self) -> bool:  # type: ignore[override]
        return self.search.reads_values

    @property
    def reward_unit(self) -> float:
        """The number that the model divides the rewards by.

        If the search reads the rewards' values, they are scaled down to [-1, 1] but never up.
        """
        if not self.reads_values:
            return super().reward_unit
        return self.reward_bound if 1 < self.reward_bound < math.inf else 1

    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments()
        del arguments["search"]  # a file names it apart, and holds no function
        if self.search.is_users_function:
            arguments["examples"] = self.search.examples_to_store()
        return arguments

    def teacher(self, instance: Tree) -> Iterator[State]:
        if self.reads_values and self.reward_unit != 1:  # it sees the rewards as the model does
            instance = Tree(instance.parents, instance.rewards / self.reward_unit, instance.nodes)
        return (State(instance.parent(node), node) for node in self.search.visits(instance))
