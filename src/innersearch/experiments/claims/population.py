"""A finite distribution of trees, so that a risk is a sum and no estimate.

It holds every order of siblings on every shape of 7 nodes with at most 4 children a node, which
makes 125 trees. They are ranked by their widest family, and the k-th has a weight of 1 / k². So
wide families are rare, and a larger training set keeps meeting new cases.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from innersearch.plumbing.randomness import stream
from innersearch.tokens.format import TokenFormat
from innersearch.training.trajectories import Trajectories
from innersearch.trees.codes import scrambled_code
from innersearch.trees.sampling import TreeClass
from innersearch.trees.tree import DUMMY, Tree, shuffled

NODES = 7
MAX_CHILDREN = 4
GAP = 0.5
DIMENSION = 16
COHERENCE = 0.25


class Population(NamedTuple):
    """The teacher's walk on each tree, and the chance of drawing that tree."""

    walks: Trajectories
    weights: np.ndarray  # they sum to 1


def ordered_shapes(nodes: int) -> Iterator[list[int]]:
    """Yield every ordered shape of tree as its parents, with the nodes numbered in DFS order."""
    if nodes == 1:
        yield [DUMMY]
        return
    for parents in ordered_shapes(nodes - 1):
        parent = nodes - 1
        while parent != DUMMY:  # the next node hangs below the path to the latest
            yield [*parents, parent]
            parent = parents[parent - 1]


def ranked_trees(seed: int) -> list[Tree]:
    """Return a tree for each shape, with the narrow ones first.

    Rewards are drawn so that DFS takes siblings in the shape's order.
    """
    rng = stream(seed, "population")
    kind = TreeClass(MAX_CHILDREN, GAP)
    shapes = [each for each in map(np.array, ordered_shapes(NODES)) if kind.admits_shape(each)]
    shapes.sort(key=lambda parents: (np.bincount(parents).max(), rng.random()))
    trees = []
    for parents in shapes:
        rewards = kind.with_uniform_rewards(Tree(parents, np.zeros(NODES)), rng).rewards.copy()
        for parent in np.unique(parents):
            rewards[parents == parent] = np.sort(rewards[parents == parent])[::-1]
        trees.append(shuffled(Tree(parents, rewards), rng))
    return trees


def population(problem: TokenFormat, seed: int, most_trees: int) -> Population:
    """Return the population's first `most_trees` trees as walks, with their weights."""
    rng = stream(seed, "population", "thoughts")
    instances = [problem.instance_for(tree, rng) for tree in ranked_trees(seed)[:most_trees]]
    dictionary = scrambled_code(NODES, DIMENSION, stream(seed, "population", "dictionary"))
    weights = 1 / np.arange(1, len(instances) + 1) ** 2
    return Population(Trajectories(problem, instances, dictionary), weights / weights.sum())
