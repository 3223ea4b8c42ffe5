"""Trees whose walks pass through every situation of a search."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from innersearch.language.format import MOST_NODES
from innersearch.language.proving.situations import (
    CURRENT,
    NEXT_CHILD,
    PARENT,
    PREVIOUS,
    Edge,
    Role,
    Situation,
    situations,
)
from innersearch.plumbing.randomness import stream
from innersearch.trees.sampling import renamed
from innersearch.trees.search import DIGITS, Search, visits
from innersearch.trees.tree import DUMMY, Tree, reordered

MOST_FURTHER_NODES = 8  # beside those that a situation needs
CANDIDATES = 4  # for each tree, of which we keep the one that covers most for its size

Key = tuple[Role, frozenset[Edge]]  # what tells one situation from the others


@lru_cache(maxsize=4)
def covering_trees(search: Search) -> list[Tree]:
    """Return small trees with random names, on which the search meets each of its situations."""
    rng = stream(0, "covering trees")
    listed = {(each.previous, frozenset(each.certain)): each for each in situations(search)}
    missing = set(listed)
    trees = []
    for key, situation in listed.items():
        if key not in missing:
            continue
        # Further nodes may lead the walk elsewhere. The bare tree never does.
        sizes = [0, *rng.integers(1, MOST_FURTHER_NODES + 1, CANDIDATES)]
        candidates = [_tree_for(situation, int(further), rng) for further in sizes]
        met = {tree: set(_keys_along(search, tree)) & missing for tree in candidates}
        fitting = [tree for tree in candidates if key in met[tree]]
        best = max(fitting, key=lambda tree: (len(met[tree]) / len(tree), len(tree)))
        missing -= met[best]
        trees.append(reordered(renamed(best, MOST_NODES, rng), rng))
    return trees


def _tree_for(situation: Situation, further: int, rng: np.random.Generator) -> Tree:
    """Return a tree of a situation's certain edges, with so many further nodes at random places."""
    node_of = {edge.child: node for node, edge in enumerate(situation.certain, 1)}
    parents = [node_of.get(edge.parent, DUMMY) for edge in situation.certain]
    rewards = [edge.reward for edge in situation.certain]
    for _ in range(further):
        parent = int(rng.integers(len(parents))) + 1
        taken = [reward for other, reward in zip(parents, rewards, strict=True) if other == parent]
        parents.append(parent)
        rewards.append(int(rng.choice([reward for reward in DIGITS if reward not in taken])))
    return Tree(parents, rewards)


def _keys_along(search: Search, tree: Tree) -> Iterator[Key]:
    """Yield the key of each step's situation."""
    words = [DUMMY, DUMMY, *visits(search, tree), DUMMY]
    for previous, current, following in zip(words, words[1:], words[2:], strict=False):
        roles = {previous: PREVIOUS, current: CURRENT}
        if previous in tree.children(current):
            roles[tree.parent(current)] = PARENT
        if following in tree.children(current):
            roles[following] = NEXT_CHILD
        certain = frozenset(
            Edge(roles.get(tree.parent(node), Role.STRANGER), role, int(tree.reward(node)))
            for node, role in roles.items()
            if node != DUMMY and role != PARENT
        )
        yield roles[previous], certain
