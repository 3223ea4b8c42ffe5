"""The choices that `solve` makes: rewards, dictionary, precision and weights."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from innersearch.errors import InputError
from innersearch.problems.best_first import BestFirst, gap_over_tree
from innersearch.problems.causal import MAX_REWARD_RANGE
from innersearch.problems.controller import POLICIES, Controller
from innersearch.problems.explicit import TreePolicy
from innersearch.problems.formats.format import TokenFormat
from innersearch.problems.policy import Policy
from innersearch.problems.rollout import WatchedDecoder
from innersearch.search.codes import CodeDictionary
from innersearch.search.dictionaries import Dictionary
from innersearch.search.tree_files.named import NamedTree
from innersearch.search.trees import Tree

EXPLICIT = ("dfs", "greedy", "best-first")
MAX_UNMASKED_NODES = 8000
MAX_CAUSAL_SIBLINGS = 2 * MAX_REWARD_RANGE + 1
TESTED_GAP = 1 / 64  # the least Δ / R at which trained weights were measured
MAX_MEMORY_NUMBERS = 10**8  # nodes × token width


class Setup(NamedTuple):
    problem: TokenFormat
    dictionary: Dictionary
    decoder: Callable[[], WatchedDecoder]
    tree: Tree
    description: str
    causal: bool = False
    project: bool = False
    warnings: tuple[str, ...] = ()
    edge_heads: int = 0  # the first layer's, where it revises earlier tokens


def constructed(named: NamedTree, problem: str, causal: bool, raw_rewards: bool) -> Setup:
    if problem not in EXPLICIT:
        raise InputError(f"the policy is one of {', '.join(EXPLICIT)}, not {problem!r}")
    if (problem, causal) not in POLICIES:
        raise InputError(f"there is no causal controller for {problem}")
    tree = rewarded(named, problem, raw_rewards)
    siblings = int(np.bincount(tree.parents).max())
    if problem == "dfs" and causal and siblings > MAX_CAUSAL_SIBLINGS:
        widest = named.name(int(np.bincount(tree.parents).argmax()))
        raise InputError(
            f"{widest!r} has {siblings:,} children; the causal limit is {MAX_CAUSAL_SIBLINGS:,}"
        )
    dictionary = CodeDictionary(len(tree))
    policy = POLICIES[problem, causal](
        nodes=len(tree),
        dimension=dictionary.dimension,
        reward_bound=tree.reward_bound,
        reward_gap=gap_of(tree, problem),
    )
    _check_size(policy, tree)
    dtype = np.float32 if policy.suits_float32 else np.float64
    return setup_for(Controller(policy, dictionary, dtype=dtype), tree)


def exported(named: NamedTree, controller: Controller, path: Path, raw_rewards: bool) -> Setup:
    policy = controller.policy
    if not isinstance(policy, TreePolicy):
        raise InputError(f"{path} holds problem {policy.name!r}, which takes no explicit tree")
    gap = policy.reward_gap
    if controller.needs_projector:  # a trained model needs all the room between rewards that it has
        gap = max(gap, 2 * policy.reward_bound / max(named.ranks().max(), 1))
    tree = rewarded(named, policy.name, raw_rewards, gap)
    _check_size(policy, tree)
    try:
        policy.memory(tree, controller.dictionary)
    except InputError as error:
        ranks = "" if raw_rewards else " (rewards are centred ranks, Δ apart)"
        raise InputError(f"{path} does not cover this tree{ranks}: {error}") from None
    return setup_for(controller, tree)


def setup_for(controller: Controller, tree: Tree) -> Setup:
    policy = controller.policy
    mask = "causal " if policy.causal else ""
    if controller.needs_projector:
        kind = f"trained {policy.name} controller"
    else:
        kind = f"{mask}{policy.name} construction"
    layers = controller.weights.layers
    return Setup(
        policy,
        controller.dictionary,
        controller.decoder,
        tree,
        f"{kind}, d = {policy.dimension}, {controller.dtype}",
        policy.causal,
        controller.needs_projector,
        tuple(
            close_rewards(tree.reward_gap, policy.reward_bound)
            if controller.needs_projector
            else ()
        ),
        edge_heads=len(layers[0]) if len(layers) == 2 and not policy.causal else 0,
    )


def close_rewards(gap: float, reward_bound: float) -> Iterator[str]:
    if gap < TESTED_GAP * reward_bound:
        yield (
            f"Warning: siblings may differ by under 1/64 of the reward bound, {reward_bound:g}. "
            "The trained weights may well swap them."
        )


def ranks_over_tree(problem: str) -> bool:
    """Whether any two nodes compete, and not only siblings."""
    return problem == BestFirst.name


def gap_of(tree: Tree, problem: str) -> float:
    """A tree in which no two nodes compete has no gap, so any will do."""
    gap = gap_over_tree(tree) if ranks_over_tree(problem) else tree.reward_gap
    return gap if math.isfinite(gap) else tree.reward_bound or 1


def rewarded(named: NamedTree, problem: str, raw_rewards: bool, gap: float = 1) -> Tree:
    """With its own rewards, or with ranks that are centred and `gap` apart."""
    over_tree = ranks_over_tree(problem)
    if raw_rewards:
        return named.raw(over_tree)
    ranks = named.ranks(over_tree)
    return Tree(named.parents, gap * (ranks.max() / 2 - ranks))


def _check_size(policy: Policy, tree: Tree) -> None:
    if policy.name == BestFirst.name and len(tree) > MAX_UNMASKED_NODES:
        raise InputError(f"best-first takes up to {MAX_UNMASKED_NODES:,} nodes, not {len(tree):,}")
    if policy.name == "dfs" and not policy.causal and len(tree) > MAX_UNMASKED_NODES:
        raise InputError(
            f"{len(tree):,} nodes are more than the unmasked controller's limit of "
            f"{MAX_UNMASKED_NODES:,}; use --causal"
        )
    if len(tree) * policy.layout.width > MAX_MEMORY_NUMBERS:
        raise InputError(
            f"{len(tree):,} tokens of width {policy.layout.width:,} are more than the limit of "
            f"{MAX_MEMORY_NUMBERS:,} numbers; a causal token widens with the most siblings"
        )
