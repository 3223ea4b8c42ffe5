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
    """Draw deep, bushy and complete trees in turn. `first` is the index of the kind to start at."""
    shapes = (_deep, _bushy, _complete)
    trees = []
    for index in range(first, first + count):
        draw_parents = shapes[index % len(shapes)]
        trees.append(_ranked(draw_parents(size, max_children, rng), rng))
    return trees


def wide_trees(count: int, size: int, children: int, rng: np.random.Generator) -> list[Tree]:
    """Draw deep, bushy and complete trees in turn, whose largest family has `children` nodes."""

    def parents(index: int) -> np.ndarray:
        if index % 3 == 2:
            return complete_parents(size, children)
        # The wide family hangs below a random leaf of a smaller tree.
        draw_parents = _deep if index % 3 == 0 else _bushy
        rest = draw_parents(size - children, children, rng)
        leaves = np.setdiff1d(np.arange(1, len(rest) + 1), rest)
        return np.r_[rest, np.full(children, rng.choice(leaves))]

    return [_ranked(parents(index), rng) for index in range(count)]


def _ranked(parents: np.ndarray, rng: np.random.Generator) -> Tree:
    """Return a shuffled tree of that shape, with the rewards 0, -1, … in each family."""
    return shuffled(Tree(parents, -sibling_ranks(parents, rng.random(len(parents)))), rng)


def _deep(size: int, max_children: int, rng: np.random.Generator) -> np.ndarray:
    """Draw the parents of a tree in which a node often hangs below the newest one."""
    tree = random_tree(size, rng, max_children, depth_bias=rng.uniform(0.3, 0.9))
    return tree.parents[np.argsort(tree.nodes)]


def _bushy(size: int, max_children: int, rng: np.random.Generator) -> np.ndarray:
    """Draw the parents of a tree by giving one random leaf after another some children."""
    parents = [DUMMY]
    leaves = [1]
    while len(parents) < size:
        parent = leaves.pop(rng.integers(len(leaves)))
        count = int(rng.integers(max_children)) + 1
        leaves += range(len(parents) + 1, len(parents) + 1 + count)
        parents += [parent] * count
    return np.array(parents[:size])


def _complete(size: int, max_children: int, rng: np.random.Generator) -> np.ndarray:
    """Draw the parents of a complete tree with a random branching."""
    return complete_parents(size, int(rng.integers(min(2, max_children), max_children + 1)))
