"""Small changes to a tree that keep it in its class: to look for a hard case, and to shrink one."""

from collections.abc import Iterator

import numpy as np

from innersearch.search.sampling import TreeClass
from innersearch.search.trees import DUMMY, Tree


def varied(tree: Tree, kind: TreeClass, names: int, rng: np.random.Generator) -> Tree:
    """Of the same size, with a few changes to its shape, rewards and names (1 to `names`)."""
    for _ in range(rng.integers(1, 4)):
        edge, change = int(rng.integers(len(tree))), rng.integers(3)
        if change == 0:
            tree = _moved(tree, edge, kind, rng)
        elif change == 1:
            tree = _rewarded(tree, edge, kind, rng)
        else:
            tree = _swapped(tree, tree.nodes[edge], int(rng.integers(names)) + 1)
    return tree


def smaller(tree: Tree, kind: TreeClass, rng: np.random.Generator) -> Iterator[Tree]:
    """Without one node, whose children pass to its parent. The root's pass to the best of them."""
    for edge, node in enumerate(tree.nodes if len(tree) > 1 else []):
        parents = np.where(tree.parents == node, tree.parents[edge], tree.parents)
        if node == tree.root:
            heir = tree.children(tree.root)[0]
            parents[(tree.parents == node) & (tree.nodes != heir)] = heir
        kept = tree.nodes != node
        if kind.admits_shape(parents[kept]):
            shape = Tree(parents[kept], tree.rewards[kept], tree.nodes[kept])
            yield kind.kept_apart(shape, shape.rewards, rng)


def _moved(tree: Tree, edge: int, kind: TreeClass, rng: np.random.Generator) -> Tree:
    """A subtree hangs elsewhere, if the class has room there."""
    below = [int(tree.nodes[edge])]
    for node in below:
        below.extend(tree.children(node))
    if tree.parents[edge] == DUMMY:
        return tree
    parents = tree.parents.copy()
    parents[edge] = rng.choice(np.setdiff1d(tree.nodes, below))
    if not kind.admits_shape(parents):
        return tree
    return kind.kept_apart(Tree(parents, tree.rewards, tree.nodes), tree.rewards, rng)


def _rewarded(tree: Tree, edge: int, kind: TreeClass, rng: np.random.Generator) -> Tree:
    """A reward goes to an end of the range, next to another one, or anywhere."""
    rewards = tree.rewards.copy()
    rewards[edge] = rng.choice([-1, 1, rng.choice(rewards), round(rng.uniform(-1, 1), 2)])
    return kind.kept_apart(tree, rewards, rng)


def _swapped(tree: Tree, one: int, other: int) -> Tree:
    def swap(names: np.ndarray) -> np.ndarray:
        return np.where(names == one, other, np.where(names == other, one, names))

    return Tree(swap(tree.parents), tree.rewards, swap(tree.nodes))
