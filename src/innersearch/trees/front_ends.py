"""Problem III's trees, which exist only as a function that proposes children."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from innersearch.trees.tree import Tree


class Proposal(NamedTuple):
    thought: ArrayLike  # at most d numbers; the rest are taken as 0
    node: int  # a name from 1 to S that no other node has
    reward: float


# From a node's thought, the node, and a phase from 1 to C. None stands for eos: no more children.
FrontEnd = Callable[[np.ndarray, int, int], Proposal | None]


class ImplicitTree(NamedTuple):
    front_end: FrontEnd
    root_thought: ArrayLike
    root: int = 1


def remembering(front_end: FrontEnd) -> FrontEnd:
    """The first answer for each node and phase stands, whatever thought comes with later calls."""
    answers: dict[tuple[int, int], Proposal | None] = {}

    def remembered(thought: np.ndarray, node: int, phase: int) -> Proposal | None:
        if (node, phase) not in answers:
            answers[node, phase] = front_end(thought, node, phase)
        return answers[node, phase]

    return remembered


def synthetic(tree: Tree, dimension: int, radius: float, rng: np.random.Generator) -> ImplicitTree:
    """Unfolds `tree`, siblings in memory order, with thoughts of norm at most `radius`.

    A child's thought is half its parent's, rotated, so an error in transport is passed down.
    """
    directions = rng.normal(size=(tree.nodes.max() + 1, dimension))
    own = radius * directions / np.linalg.norm(directions, axis=1, keepdims=True)

    def front_end(thought: np.ndarray, node: int, phase: int) -> Proposal | None:
        edges = np.flatnonzero(tree.parents == node)
        if phase > len(edges):
            return None
        child, reward = int(tree.nodes[edges[phase - 1]]), float(tree.rewards[edges[phase - 1]])
        return Proposal((np.roll(thought, phase) + own[child]) / 2, child, reward)

    return ImplicitTree(front_end, own[tree.root], tree.root)
