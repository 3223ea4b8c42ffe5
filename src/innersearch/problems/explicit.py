"""What policies on an explicit tree share: they refuse a tree that is out of their bounds."""

import numpy as np

from innersearch.errors import InputError
from innersearch.problems.formats.edges import TreeFormat
from innersearch.problems.formats.format import StepT
from innersearch.problems.policy import ROUNDING, Policy
from innersearch.search.dictionaries import Dictionary
from innersearch.search.trees import Tree


class TreePolicy(TreeFormat[StepT], Policy[Tree, StepT]):
    """Its layout has the registers `parent`, `child`, `reward` and `is_memory`."""

    def memory(self, instance: Tree, dictionary: Dictionary) -> np.ndarray:
        self._check(instance)
        self.check_dictionary(dictionary, instance.nodes.max())
        return super().memory(instance, dictionary)

    def _check(self, tree: Tree) -> None:
        if not isinstance(tree, Tree):
            raise InputError(f"{type(self).__name__} takes a Tree, not a {type(tree).__name__}")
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
