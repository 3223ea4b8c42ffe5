"""Problem I (Appendix B.1): greedy search on an explicit tree."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from innersearch.model import gates
from innersearch.model.heads import Head, match
from innersearch.problems.explicit import TreePolicy
from innersearch.problems.policy import Writes
from innersearch.search.dictionaries import Dictionary
from innersearch.search.teachers import greedy_walk
from innersearch.search.trees import DUMMY, Tree


class Position(NamedTuple):
    visit: int


class Greedy(TreePolicy[Position]):
    """One layer of one head, with p = 4d + 2."""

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

    def attention(self) -> list[dict[str, Head]]:
        x, eps = self.layout, self.coherence
        # Lemma B.2. A child of the current node scores (r + tau)(1 - 2 eps), and everything else
        # at most 0.
        select = Head(
            score=match(x.weighted_parent, x.child) - match(2 * eps * x.reward, x.is_memory),
            writes={x.best_child: x.child},
            margin=(1 - 2 * eps) * self.reward_gap,
        )
        return [{"select": select}]

    def ffns(self) -> list[Writes]:
        x = self.layout
        one = x.is_memory
        # Lemma B.1. A state has no indicator, but each coordinate of its node has magnitude 1/√d.
        signs = math.sqrt(self.dimension) * x.child
        is_state = (1 / self.dimension) * (gates.relu(signs - one) + gates.relu(-signs - one))
        shifted = x.reward + self.reward_shift * one
        largest = self.reward_bound + self.reward_shift
        prepare = gates.keep(x.parent, x.child) | {
            x.reward: gates.copy(shifted),
            x.is_memory: gates.copy(one) + is_state,
            x.weighted_parent: gates.scale_symbol(x.parent, shifted, 2 * one, largest, one),
        }
        # Lemma B.3.
        return [prepare, {x.child: gates.round_symbol(x.best_child, 2 * one, one)}]
