"""What policies on an explicit tree share: the memory lists the edges, and a step is a state."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from innersearch.errors import InputError
from innersearch.problems.policy import Policy
from innersearch.search.dictionaries import Dictionary
from innersearch.search.trees import DUMMY, Tree

ROUNDING = 1e-9  # 0.3 - 0.2 is a little under 0.1, and should still count as that gap


class State(NamedTuple):
    parent: int
    node: int

    @property
    def visit(self) -> int | None:
        return None if self.node == DUMMY else self.node


class TreePolicy(Policy[Tree, State]):
    """Its layout has the registers `parent`, `child`, `reward` and `is_memory`."""

    @abstractmethod
    def walk(self, tree: Tree) -> Iterator[int]:
        """The nodes that an ordinary search visits."""

    def teacher(self, instance: Tree) -> Iterator[State]:
        return (State(instance.parent(node), node) for node in self.walk(instance))

    def memory(self, instance: Tree, dictionary: Dictionary) -> np.ndarray:
        self._check(instance)
        self.check_dictionary(dictionary, instance.nodes.max())
        return self.layout.tokens(
            len(instance),
            parent=dictionary[instance.parents],
            child=dictionary[instance.nodes],
            reward=instance.rewards,
            is_memory=1,
        )

    def _check(self, tree: Tree) -> None:
        if len(tree) > self.nodes:
            raise InputError(f"the tree has {len(tree):,} nodes; the weights allow {self.nodes:,}")
        if tree.reward_bound > self.reward_bound * (1 + ROUNDING):
            raise InputError(
                f"a reward has magnitude {tree.reward_bound:g}, above R = {self.reward_bound:g}"
            )
        if tree.reward_gap < self.reward_gap * (1 - ROUNDING):
            raise InputError(
                f"two siblings' rewards differ by {tree.reward_gap:g}, "
                f"less than Δ = {self.reward_gap:g}"
            )
