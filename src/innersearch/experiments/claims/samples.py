"""Seeded irregular instances of the three problems, with one controller that fits them all."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from innersearch.constructions.catalogue import UNMASKED
from innersearch.constructions.implicit import GeneratingPolicy
from innersearch.constructions.policy import Policy
from innersearch.controller.controller import Controller
from innersearch.tokens.problems import PAPER
from innersearch.trees.dictionaries import draw_dictionary
from innersearch.trees.front_ends import synthetic
from innersearch.trees.tree import Tree, irregular_tree, sibling_ranks

PAPER_POLICIES: list[type[Policy]] = [UNMASKED[name] for name in PAPER]
# The d and the ε of Figure 1, left.
DIMENSION = 64
COHERENCE = 0.25

BRANCHING = 4
THOUGHT_BOUND = 2.0


def build(kind: type[Policy], **bounds: Any) -> Policy:
    """Return a policy of that kind.

    Bounds have defaults, and those that it does not take are dropped.
    """
    generating = {"branching": BRANCHING, "thought_bound": THOUGHT_BOUND}
    bounds = {"dimension": DIMENSION, "coherence": COHERENCE, "reward_gap": 1} | generating | bounds
    if not issubclass(kind, GeneratingPolicy):
        bounds = {name: value for name, value in bounds.items() if name not in generating}
    return kind(**bounds)


def controller_for(kind: type[Policy], nodes: int, rng: np.random.Generator) -> Controller:
    """Return a construction for trees of up to `nodes` nodes, with a random dictionary."""
    dictionary = draw_dictionary(nodes, DIMENSION, COHERENCE, rng)
    return Controller(build(kind, nodes=nodes, reward_bound=nodes), dictionary)


def instances(
    policy: Policy, rng: np.random.Generator, ranks: bool = False
) -> Iterator[tuple[Tree, Any]]:
    """Yield random trees without end, each with what the policy is given for it.

    With `ranks`, siblings' rewards are just Δ apart.
    """
    generating = isinstance(policy, GeneratingPolicy)
    while True:
        tree = irregular_tree(policy.nodes, rng, BRANCHING if generating or ranks else None)
        if ranks:
            tree = Tree(tree.parents, sibling_ranks(tree.parents, tree.rewards), tree.nodes)
        instance = synthetic(tree, policy.dimension, THOUGHT_BOUND, rng) if generating else tree
        yield tree, instance


def with_deep_ffns(policy: Policy) -> Policy:
    """Return Problem III's policy with FFNs of depth L_ffn = ⌈½ log₂(d + C)⌉, and at least 2."""
    assert isinstance(policy, GeneratingPolicy)
    depth = math.ceil(math.log2(policy.dimension + policy.branching) / 2)
    return replace(policy, ffn_depth=max(depth, 2))


def label(policy: Policy) -> str:
    """Return the name that a policy has in the tables."""
    return "implicit, deep" if getattr(policy, "ffn_depth", 2) > 2 else policy.name
