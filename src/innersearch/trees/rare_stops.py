"""Trees on which a `Search` takes a long walk.

On a tree with random rewards, a goal or a skipped reward ends most walks within a few steps.
"""

from collections import defaultdict

import numpy as np

from innersearch.trees.search import Search, skipped_rewards
from innersearch.trees.tree import Tree


def with_rare_stops(tree: Tree, search: Search, rng: np.random.Generator) -> Tree:
    """Return the tree with a random share of its goals and skipped rewards replaced by others.

    Siblings still differ, so a family that uses every other reward keeps its stops.
    """
    stops = {*search.goals, *skipped_rewards(search)}
    if not stops:
        return tree
    kept_share = rng.random() ** 2  # mostly small, though some trees keep nearly all
    rewards = tree.rewards.astype(int)
    families: dict[int, set[int]] = defaultdict(set)
    for parent, reward in zip(tree.parents.tolist(), rewards.tolist(), strict=True):
        families[parent].add(reward)
    for edge, parent in enumerate(tree.parents.tolist()):
        if rewards[edge] not in stops or rng.random() < kept_share:
            continue
        if free := sorted(set(search.order) - stops - families[parent]):
            rewards[edge] = free[rng.integers(len(free))]
            families[parent].add(int(rewards[edge]))
    return Tree(tree.parents, rewards, tree.nodes)
