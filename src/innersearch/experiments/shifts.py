"""Test sets that each change one thing about what a model was trained on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from innersearch.randomness import stream
from innersearch.search.shapes import caterpillar, mixed_trees, ranked
from innersearch.search.trees import Tree, complete_parents, shuffled

NARROW, WIDE = 4, 8  # the most children in the two series of larger trees
LARGE = 1024  # from here on fewer trees are tried


@dataclass(frozen=True)
class Home:
    """What a model was trained on."""

    nodes: int
    children: int
    best_reward: int = 0
    held_out: list[Tree] | None = None  # if it knows one tree only


class Shift(NamedTuple):
    name: str
    trees: list[Tree]
    new_dictionary: bool = False  # even for a model that has one of its own


def shifts(
    home: Home, seed: int, sizes: list[int], trees: int, large_trees: int
) -> Iterator[Shift]:
    def rng(*identity: str | int) -> np.random.Generator:
        return stream(seed, "generalisation", "test", *identity)

    def anchored(drawn: list[Tree]) -> list[Tree]:
        return [Tree(t.parents, t.rewards + home.best_reward, t.nodes) for t in drawn]

    usual, draw = home.held_out or mixed_trees(trees, home.nodes, home.children, rng()), rng("one")
    yield Shift("none", usual)
    yield Shift("node ids", [shuffled(tree, draw) for tree in usual])
    yield Shift("dictionary", usual, new_dictionary=True)
    yield Shift(
        "shapes", anchored([caterpillar(home.nodes, home.children, draw) for _ in range(trees)])
    )
    wider = home.children + draw.integers(1, 5, size=trees)
    yield Shift(
        "children", anchored([ranked(complete_parents(home.nodes, k), draw) for k in wider])
    )
    # Hundredths, over the range of the ranks.
    values = home.best_reward - np.arange(max(100 * (home.children - 1), home.nodes)) / 100
    real = [Tree(t.parents, draw.choice(values, len(t), replace=False), t.nodes) for t in usual]
    yield Shift("rewards", real)

    for name, children in (("nodes", NARROW), (f"nodes, up to {WIDE} children", WIDE)):
        for nodes in sizes:
            count = trees if nodes < LARGE else large_trees
            drawn = mixed_trees(count, nodes, children, rng(nodes, children))
            yield Shift(name, anchored(drawn), new_dictionary=True)
