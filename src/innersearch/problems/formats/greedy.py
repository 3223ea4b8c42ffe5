"""The tokens of Problem I (Appendix B.1): edges, and then the node of each step."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from innersearch.problems.formats.edges import TreeFormat
from innersearch.search.dictionaries import Dictionary
from innersearch.search.teachers import greedy_walk
from innersearch.search.trees import DUMMY, Tree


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
