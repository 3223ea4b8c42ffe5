"""How `solve` gives a user's tree rewards that lie within a controller's bounds."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from innersearch.constructions.catalogue import CAUSAL
from innersearch.controller.close_rewards import TESTED_GAP, close_rewards
from innersearch.errors import InputError
from innersearch.models.model import WITHIN_THE_PROOF, Setup
from innersearch.tokens.explicit import TaughtFormat, TreeFormat
from innersearch.tokens.format import TokenFormat
from innersearch.trees.specs import least_gap
from innersearch.trees.tree import Tree

if TYPE_CHECKING:
    from innersearch.controller.controller import Controller
    from innersearch.readers.named import NamedTree

MAX_MEMORY_NUMBERS = 10**8  # nodes × token width


def within_fixed_bounds(
    named: "NamedTree", controller: "Controller", raw_rewards: bool, name: str
) -> Setup:
    """Fit a tree to weights whose bounds are fixed, as those of an exported file are."""
    tokens = controller.format
    require_explicit_tree(tokens, name)
    if tokens.reads_values:
        return with_the_same_walk(named, controller, raw_rewards)
    gap = tokens.reward_gap
    if controller.needs_projector:  # spread the ranks over all of [-R, R] for a trained model
        highest_rank = max(named.ranks(tokens.compares_all_nodes).max(), 1)
        gap = max(gap, 2 * tokens.reward_bound / highest_rank)
    tree = rewarded(named, tokens.compares_all_nodes, raw_rewards, gap)
    require_solvable_size(tokens, tree)
    try:
        tokens.memory(tree, controller.dictionary)
    except InputError as error:
        ranks = "" if raw_rewards else " (rewards are centred ranks, Δ apart)"
        raise InputError(f"{name} does not cover this tree{ranks}: {error}") from None
    return setup_of(controller, tree)


def with_the_same_walk(named: "NamedTree", controller: "Controller", raw_rewards: bool) -> Setup:
    """Fit a tree to a search that reads the rewards' values.

    The tree's own rewards are ranked or scaled only if that leaves the teacher's walk as it is.
    """
    tokens = cast(TaughtFormat, controller.format)
    bound = tokens.reward_bound
    ranks = named.ranks()
    tree = Tree(named.parents, bound * (1 - 2 * ranks / max(ranks.max(), 1)))
    is_ranked = True
    if raw_rewards:
        raw = named.raw()
        tree = Tree(raw.parents, raw.rewards * bound / max(raw.reward_bound, bound))
    if named.has_finite_rewards:
        own = named.as_given()
        fits = own.reward_bound <= bound and own.reward_gap >= tokens.reward_gap
        keeps_the_walk = tokens.search.walk(own) == [step.node for step in tokens.teacher(tree)]
        if fits and (own.reward_gap >= TESTED_GAP * bound or not keeps_the_walk):
            tree = own
            is_ranked = False
        elif not keeps_the_walk:
            raise InputError(
                f"this model takes rewards within ±{bound:g} and siblings {tokens.reward_gap:g} "
                "apart, and its teacher walks another way if we scale or rank these"
            )
    require_solvable_size(tokens, tree)
    return setup_of(controller, tree)._replace(is_ranked=is_ranked)


def setup_of(controller: "Controller", tree: Tree) -> Setup:
    """Join a controller to a tree that fits it, with notes on how far it can be trusted there."""
    over_tree = controller.format.compares_all_nodes
    notes = []
    if controller.needs_projector:
        notes = list(_how_far_it_is_trusted(controller, least_gap(tree, over_tree)))
    return Setup(controller, tree, described(controller), notes, over_tree)


def described(controller: "Controller") -> str:
    """Return a short description of a controller, for a page or a message."""
    tokens = controller.format
    description = f"{'causal ' if tokens.causal else ''}{tokens.name} construction"
    if controller.needs_projector:
        description = f"trained {tokens.name} controller"
    if controller.changes:
        description += f" ({controller.changes})"
    return f"{description}, d = {tokens.dimension}, {controller.dtype}"


def rewarded(named: "NamedTree", over_tree: bool, raw_rewards: bool, gap: float = 1) -> Tree:
    """Return the tree with its own rewards, or with ranks that are centred and `gap` apart."""
    if raw_rewards:
        return named.raw(over_tree)
    ranks = named.ranks(over_tree)
    return Tree(named.parents, gap * (ranks.max() / 2 - ranks))


def bounds_of(tree: Tree, over_tree: bool) -> dict[str, float]:
    """Return the tightest bounds that admit a tree. If no two nodes compete, any gap will do."""
    bound = tree.reward_bound
    gap = least_gap(tree, over_tree)
    if not math.isfinite(gap):
        gap = bound or 1
    return {"reward_bound": bound, "reward_gap": gap}


def require_explicit_tree(tokens: TokenFormat, name: str) -> None:
    """Refuse a model for Problem III, whose tree is generated along the way."""
    if not isinstance(tokens, TreeFormat):
        raise InputError(f"{name} holds problem {tokens.name!r}, which takes no explicit tree")


def require_solvable_size(tokens: TokenFormat, tree: Tree) -> None:
    """Refuse a tree that would take too much time or memory."""
    if isinstance(tokens, TreeFormat) and len(tree) > tokens.max_solved_nodes:
        advice = "; use --causal" if tokens.name in CAUSAL else ""
        raise InputError(
            f"{len(tree):,} nodes are more than the unmasked controller's limit of "
            f"{tokens.max_solved_nodes:,}{advice}"
        )
    if len(tree) * tokens.layout.width > MAX_MEMORY_NUMBERS:
        raise InputError(
            f"{len(tree):,} tokens of width {tokens.layout.width:,} are more than the limit of "
            f"{MAX_MEMORY_NUMBERS:,} numbers; a causal token widens with the most siblings"
        )


def _how_far_it_is_trusted(controller: "Controller", gap: float) -> Iterator[str]:
    """Yield what a proof says about this gap. Nothing that a file claims is taken on trust."""
    from innersearch.controller.proof import covers  # a construction needs no solver

    is_covered = covers(controller, gap)
    if is_covered:
        yield WITHIN_THE_PROOF
        return
    if is_covered is not None:
        yield "The tree lies outside the statements that can be proved for these weights."
    yield from (f"Warning: {each}" for each in close_rewards(controller, gap))
