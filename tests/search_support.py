"""Random searches, trees for them, and a plain recursive walk that shares no code with `Search`."""

import numpy as np
from hypothesis import strategies as st
from support import REFERENCE

from innersearch import Search, random_trees
from innersearch.trees.rare_stops import with_rare_stops

STORED = {"dfs": Search(), "greedy": Search(backtracks=False), "dfs-to-nine": Search(goals=[9])}


def stored_llama(name):
    return REFERENCE / "seed-0" / f"llama-{name}.safetensors"


@st.composite
def searches(draw):
    order = draw(st.permutations(range(10)))[: draw(st.integers(1, 10))]
    goals = draw(st.lists(st.sampled_from(order), max_size=3, unique=True))
    return Search(order, goals, backtracks=draw(st.booleans()))


def trees_for(search, seed=0, count=6):
    """Of many sizes and shapes. In every other one, goals and skipped rewards are rare."""
    rng = np.random.default_rng(seed)
    sizes = (1, 2, 4, 12, 30)
    drawn = [t for n in sizes for t in random_trees(count, n, children=10, levels=10, seed=rng)]
    return [with_rare_stops(t, search, rng) if i % 2 else t for i, t in enumerate(drawn)]


def plain_walk(search, tree):
    edges = list(zip(tree.parents, tree.nodes, tree.rewards, strict=True))
    walk = []

    def ends_below(node, reward):
        walk.append(node)
        if reward in search.goals:
            return True
        for wanted in search.order:
            for child in [c for parent, c, r in edges if parent == node and r == wanted]:
                if ends_below(child, wanted):
                    return True
                walk.append(node)
        return not search.backtracks

    ends_below(*next((child, reward) for parent, child, reward in edges if parent == 0))
    return walk
