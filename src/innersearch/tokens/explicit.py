"""The tokens of a search on an explicit tree: its edges, and then a token for each step.

Problem I (Appendix B.1) writes the node of each step. Problem II (Appendix B.2) writes the node
with its parent, and so do best-first search and a user's own teacher.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from innersearch.errors import InputError
from innersearch.tokens.format import StepT, TokenFormat
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.teachers import Teacher, best_first_walk, checked_walk, dfs_walk, greedy_walk
from innersearch.trees.tree import DUMMY, Tree

MAX_UNMASKED_NODES = 8000  # for a model in which each new token revises the earlier ones
CUSTOM = "custom"


class TreeFormat(TokenFormat[Tree, StepT]):
    """Its layout has the registers `parent`, `child`, `reward` and `is_memory`."""

    max_solved_nodes: ClassVar[float] = math.inf  # this and the next are limits of `solve`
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

    @classmethod
    def gap_of(cls, tree: Tree) -> float:
        """The least difference between two rewards that compete. The root's never does."""
        if not cls.compares_all_nodes:
            return tree.reward_gap
        rewards = np.sort(tree.rewards[tree.nodes != tree.root])
        return float(np.diff(rewards).min(initial=np.inf))

    def check_tree(self, tree: Tree) -> None:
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
        if (gap := self.gap_of(tree)) < self.reward_gap - self.slack:
            raise InputError(
                f"two rewards differ by {gap:g}, less than Δ = {self.reward_gap:g}; "
                f"{self.name} search compares all nodes, and not only siblings"
            )


class Position(NamedTuple):
    visit: int


class GreedyFormat(TreeFormat[Position]):
    name = "greedy"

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
        return map(Position, greedy_walk(instance.root, instance.children))

    def encode(self, step: Position, dictionary: Dictionary) -> np.ndarray:
        return self.layout.tokens(child=dictionary[step.visit])

    def decode(self, token: np.ndarray, dictionary: Dictionary) -> Position:
        return Position(dictionary.nearest(self.layout.child.read(token)))

    def stops(self, instance: Tree, step: Position) -> bool:
        """The output at a leaf means nothing, so the caller has to test for one."""
        return not instance.children(step.visit)

    @property
    def max_tokens(self) -> int:
        return 2 * self.nodes

    def symbols(self, step: Position) -> dict[str, int]:
        return {"child": step.visit}


class State(NamedTuple):
    parent: int
    node: int

    @property
    def visit(self) -> int | None:
        return None if self.node == DUMMY else self.node


class DfsFormat(TreeFormat[State]):
    name = "dfs"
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
        walk = dfs_walk(instance.root, instance.children)
        return (State(instance.parent(node), node) for node in walk)

    def stops(self, instance: Tree, step: State) -> bool:
        """There is no stop token, but from an exhausted root the model returns to the dummy."""
        return step.node == DUMMY

    def encode(self, step: State, dictionary: Dictionary) -> np.ndarray:
        parent, current = dictionary[step.parent], dictionary[step.node]
        return self.layout.tokens(parent=parent, current=current, is_state=1)

    def decode(self, token: np.ndarray, dictionary: Dictionary) -> State:
        x = self.layout
        return State(*(dictionary.nearest(block.read(token)) for block in (x.parent, x.current)))

    def symbols(self, step: State) -> dict[str, int]:
        return {"parent": step.parent, "current": step.node}

    def stop_symbols(self) -> dict[str, int]:
        return {"current": DUMMY}


class BestFirstFormat(DfsFormat):
    name = "best-first"
    compares_all_nodes = True

    def teacher(self, instance: Tree) -> Iterator[State]:
        walk = best_first_walk(instance.root, instance.children, instance.reward)
        return (State(instance.parent(node), node) for node in walk)


@dataclass(frozen=True, kw_only=True)
class CustomFormat(DfsFormat):
    """For a user's teacher. Like its model, it sees the rewards divided by any R above 1."""

    taught_by: Teacher | None  # None if the weights are only passed on
    examples: str = ""  # of its walks, by which a file recognises it

    name = CUSTOM

    @property
    def reward_unit(self) -> float:
        return self.reward_bound if 1 < self.reward_bound < math.inf else 1

    def teacher(self, instance: Tree) -> Iterator[State]:
        assert self.taught_by
        if self.reward_unit != 1:
            instance = Tree(instance.parents, instance.rewards / self.reward_unit, instance.nodes)
        walk = checked_walk(self.taught_by, instance)
        return (State(instance.parent(node), node) for node in walk)
