"""Problem III's trees, which exist only as a function that proposes children."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from innersearch.trees.tree import Tree


class Proposal(NamedTuple):
    """A child that a front end proposes for a node."""

    thought: ArrayLike  # at most d numbers; the rest are taken as 0
    node: int  # a name from 1 to S that no other node has
    reward: float


# A front end takes a node's thought, the node, and a phase from 1 to C, and proposes a child.
# It returns None, which stands for eos, if the node has no more children.
FrontEnd = Callable[[np.ndarray, int, int], Proposal | None]


class ImplicitTree(NamedTuple):
    """A tree that is given by its root, and by the front end that proposes all other nodes."""

    front_end: FrontEnd
    root_thought: ArrayLike
    root: int = 1


def remembering(front_end: FrontEnd) -> FrontEnd:
    """Wrap a front end so that it is asked only once for each node and phase.

    Later calls get the first answer, whatever thought comes with them.
    """
    answers: dict[tuple[int, int], Proposal | None] = {}

    def remembered(thought: np.ndarray, node: int, phase: int) -> Proposal | None:
        if (node, phase) not in answers:
            answers[node, phase] = front_end(thought, node, phase)
        return answers[node, phase]

    return remembered


def synthetic(tree: Tree, dimension: int, radius: float, rng: np.random.Generator) -> ImplicitTree:
    """Return an implicit tree that unfolds `tree`, with thoughts of norm at most `radius`.

    Siblings are proposed in memory order. Half of a child's thought is its parent's, rotated, so an
    error in transport is passed down.
    """
    directions = rng.normal(size=(tree.nodes.max() + 1, dimension))
    own = radius * directions / np.linalg.norm(directions, axis=1, keepdims=True)

    def front_end(thought: np.ndarray, node: int, phase: int) -> Proposal | None:
        edges = np.flatnonzero(tree.parents == node)
        if phase > len(edges):
            return None
        edge = edges[phase - 1]
        child = int(tree.nodes[edge])
        child_thought = (np.roll(thought, phase) + own[child]) / 2
        return Proposal(child_thought, child, float(tree.rewards[edge]))

    return ImplicitTree(front_end, own[tree.root], tree.root)
