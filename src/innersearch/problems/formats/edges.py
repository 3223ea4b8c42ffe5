"""What the problems on an explicit tree share: the memory lists the edges."""

import math
from typing import ClassVar

import numpy as np

from innersearch.errors import InputError
from innersearch.problems.formats.format import ROUNDING, StepT, TokenFormat
from innersearch.search.dictionaries import Dictionary
from innersearch.search.trees import Tree

MAX_UNMASKED_NODES = 8000  # for a model in which each new token revises the earlier ones


class TreeFormat(TokenFormat[Tree, StepT]):
    """Its layout has the registers `parent`, `child`, `reward` and `is_memory`."""

    compares_all_nodes: ClassVar[bool] = False  # and not only siblings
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
        if tree.reward_bound > self.reward_bound * (1 + ROUNDING):
            raise InputError(
                f"a reward has magnitude {tree.reward_bound:g}, above R = {self.reward_bound:g}"
            )
        if tree.reward_gap < self.reward_gap * (1 - ROUNDING):
            raise InputError(
                f"two siblings' rewards differ by {tree.reward_gap:g}, "
                f"less than Δ = {self.reward_gap:g}"
            )
        if (gap := self.gap_of(tree)) < self.reward_gap * (1 - ROUNDING):
            raise InputError(
                f"two rewards differ by {gap:g}, less than Δ = {self.reward_gap:g}; "
                f"{self.name} search compares all nodes, and not only siblings"
            )
