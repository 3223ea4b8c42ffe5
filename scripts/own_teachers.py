"""Train on three searches that are written as a user would, and print a row for each seed."""

import argparse
import time
from collections.abc import Iterator

import numpy as np

from innersearch import Tree, evaluate, learn, random_trees

TEST_TREES = 100
TEST_NODES = 64


def worst_first(tree: Tree, node: int | None = None) -> Iterator[int]:
    """Walk the tree depth first, and take each node's children from worst to best."""
    node = node or tree.root
    yield node
    for child in reversed(tree.children(node)):
        yield from worst_first(tree, child)
        yield node


def skip_negative(tree: Tree, node: int | None = None) -> Iterator[int]:
    """Walk the tree depth first, and enter only the children whose reward is positive."""
    node = node or tree.root
    yield node
    for child in tree.children(node):
        if tree.reward(child) > 0:
            yield from skip_negative(tree, child)
            yield node


def preorder(tree: Tree, node: int | None = None) -> Iterator[int]:
    """Yield the nodes in the order in which DFS enters them, with no returns."""
    node = node or tree.root
    yield node
    for child in tree.children(node):
        yield from preorder(tree, child)


def mostly_positive(nodes: int, rng: np.random.Generator) -> Tree:
    """Draw a tree in which about three rewards in four are positive.

    Rewards lie at least 0.1 from zero and from their siblings'.
    """
    (tree,) = random_trees(1, nodes, gap=0.1 / 0.45, seed=rng)
    signs = np.where(rng.random(nodes) < 0.75, 1, -1)
    return Tree(tree.parents, signs * (0.55 + 0.45 * tree.rewards), tree.nodes)


def main() -> None:
    teachers = {each.__name__: each for each in (worst_first, skip_negative, preorder)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher", choices=list(teachers))
    parser.add_argument("seeds", type=int, nargs="+")
    options = parser.parse_args()
    source = mostly_positive if options.teacher == "skip_negative" else None
    for seed in options.seeds:
        start = time.process_time()
        rng = np.random.default_rng(seed)
        model = learn(teachers[options.teacher], seed=seed, trees=source)
        seconds = time.process_time() - start
        if source:
            trees = [source(TEST_NODES, rng) for _ in range(TEST_TREES)]
        else:
            trees = random_trees(TEST_TREES, TEST_NODES, seed=seed)
        result = evaluate(model, trees)
        print(f"seed {seed}: {seconds:.0f} s, {model.training}, {result}", flush=True)


if __name__ == "__main__":
    main()
