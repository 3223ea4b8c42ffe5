"""The construction that `solve` builds for a user's tree, when it is given no weights."""

import numpy as np

from innersearch.constructions.catalogue import tree_policy
from innersearch.controller import setups
from innersearch.controller.controller import Controller
from innersearch.errors import InputError
from innersearch.models.model import Setup
from innersearch.readers.named import NamedTree
from innersearch.trees.codes import CodeDictionary


def constructed_for(named: NamedTree, problem: str, causal: bool, raw_rewards: bool) -> Setup:
    """Build the smallest construction that is exact on this tree, in the quickest precision."""
    kind = tree_policy(problem, causal=causal)
    tree = setups.rewarded(named, kind.compares_all_nodes, raw_rewards)
    families = np.bincount(tree.parents)
    if families.max() > kind.max_solved_siblings:
        raise InputError(
            f"{named.name(int(families.argmax()))!r} has {families.max():,} children; "
            f"the causal limit is {kind.max_solved_siblings:,}"
        )
    dictionary = CodeDictionary(len(tree))
    bounds = setups.bounds_of(tree, kind.compares_all_nodes)
    policy = kind(nodes=len(tree), dimension=dictionary.dimension, **bounds)
    setups.require_solvable_size(policy, tree)
    dtype = np.float32 if policy.suits_float32 else np.float64
    return setups.setup_of(Controller(policy, dictionary, dtype=dtype), tree)
