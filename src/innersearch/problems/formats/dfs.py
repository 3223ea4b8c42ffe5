"""The tokens of Problem II (Appendix B.2): edges, and then a state for each step."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from innersearch.problems.formats.edges import MAX_UNMASKED_NODES, TreeFormat
from innersearch.search.dictionaries import Dictionary
from innersearch.search.teachers import dfs_walk
from innersearch.search.trees import DUMMY, Tree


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
