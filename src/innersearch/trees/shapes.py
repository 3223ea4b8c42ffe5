"""Trees for testing how far a learned search carries.

Names and memory are shuffled. Among siblings the best reward is 0, the next -1, and so on.
"""

import numpy as np

from innersearch.trees.tree import (
    DUMMY,
    Tree,
    complete_parents,
    random_tree,
    shuffled,
    sibling_ranks,
)

MAX_TRAINING_NODES = 16


def mixed_trees(
    count: int, size: int, max_children: int, rng: np.random.Generator, first: int = 0
) -> list[Tree]:
    """Deep, bushy and complete ones in turn, from the `first` of these kinds on."""
    shapes = (_deep, _bushy, _complete)
    return [_ranked(shapes[(first + i) % 3](size, max_children, rng), rng) for i in range(count)]


def wide_trees(count: int, size: int, children: int, rng: np.random.Generator) -> list[Tree]:
    """As `mixed_trees`, but each has a family of that many children, and none has a larger one."""

    def parents(index: int) -> np.ndarray:
        if index % 3 == 2:
            return complete_parents(size, children)
        rest = (_deep, _bushy)[index % 3](size - children, children, rng)
        leaves = np.setdiff1d(np.arange(1, len(rest) + 1), rest)
        return np.r_[rest, np.full(children, rng.choice(leaves))]

    return [_ranked(parents(index), rng) for index in range(count)]


def _ranked(parents: np.ndarray, rng: np.random.Generator) -> Tree:
    return shuffled(Tree(parents, -sibling_ranks(parents, rng.random(len(parents)))), rng)


def _deep(size: int, max_children: int, rng: np.random.Generator) -> np.ndarray:
    tree = random_tree(size, rng, max_children, depth_bias=rng.uniform(0.3, 0.9))
    return tree.parents[np.argsort(tree.nodes)]


def _bushy(size: int, max_children: int, rng: np.random.Generator) -> np.ndarray:
    """Again and again, a random leaf gets from 1 to `max_children` children."""
    parents, leaves = [DUMMY], [1]
    while len(parents) < size:
        parent, count = leaves.pop(rng.integers(len(leaves))), int(rng.integers(max_children)) + 1
        leaves += range(len(parents) + 1, len(parents) + 1 + count)
        parents += [parent] * count
    return np.array(parents[:size])


def _complete(size: int, max_children: int, rng: np.random.Generator) -> np.ndarray:
    return complete_parents(size, int(rng.integers(min(2, max_children), max_children + 1)))
