"""Test sets that differ from what a model was trained on. Larger trees are the same for all."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from innersearch.plumbing.randomness import stream
from innersearch.search.shapes import mixed_trees
from innersearch.search.trees import DUMMY, Tree, complete_parents, shuffled, sibling_ranks

NARROW, WIDE = 4, 8  # the most children in the two series of larger trees
LARGE = 1024  # from here on fewer trees are tried


@dataclass(frozen=True)
class Home:
    """What a model was trained on."""

    nodes: int
    children: int
    best_reward: int = 0
    held_out: list[Tree] | None = None  # if it knows one tree only


class Extent(NamedTuple):
    """How much is tested."""

    sizes: list[int]  # the nodes of the larger trees
    trees: int  # for each shift and size
    large_trees: int  # the same, from LARGE nodes on


class Shift(NamedTuple):
    name: str
    trees: list[Tree]
    new_dictionary: bool = False  # even for a model that has one of its own


def caterpillar(size: int, children: int) -> np.ndarray:
    """The parents of a spine whose nodes all have that many children; with one, a chain."""
    return np.r_[DUMMY, np.arange(size - 1) // children * children + 1]


def shifts(home: Home, seed: int, extent: Extent) -> Iterator[Shift]:
    sizes, trees, large_trees = extent

    def rng(*identity: str | int) -> np.random.Generator:
        return stream(seed, "generalisation", "test", *identity)

    def rewarded(parents: np.ndarray) -> Tree:
        """A model that knows one tree has only met names in level order."""
        tree = Tree(parents, home.best_reward - sibling_ranks(parents, draw.random(len(parents))))
        return tree if home.held_out else shuffled(tree, draw)

    usual = home.held_out or mixed_trees(trees, home.nodes, home.children, rng())
    draw = rng("one")
    yield Shift("none", usual)
    yield Shift("node ids", [shuffled(tree, draw) for tree in usual])
    yield Shift("dictionary", usual, new_dictionary=True)
    spines = draw.integers(1, home.children + 1, size=trees)
    yield Shift("shapes", [rewarded(caterpillar(home.nodes, k)) for k in spines])
    wider = home.children + draw.integers(1, 5, size=trees)
    yield Shift("children", [rewarded(complete_parents(home.nodes, k)) for k in wider])
    # Unlike a small tree, this one has several wide families.
    larger = [rewarded(complete_parents(64, k)) for k in wider]
    yield Shift("children, 64 nodes", larger, new_dictionary=True)
    # Hundredths, over the range of the ranks.
    values = home.best_reward - np.arange(max(100 * (home.children - 1), home.nodes)) / 100
    real = [Tree(t.parents, draw.choice(values, len(t), replace=False), t.nodes) for t in usual]
    yield Shift("rewards", real)

    for name, children in (("nodes", NARROW), (f"nodes, up to {WIDE} children", WIDE)):
        for nodes in sizes:
            count = trees if nodes < LARGE else large_trees
            drawn = mixed_trees(count, nodes, children, rng(nodes, children))
            anchored = [Tree(t.parents, t.rewards + home.best_reward, t.nodes) for t in drawn]
            yield Shift(name, anchored, new_dictionary=True)
