"""The choices that `solve` makes: rewards, dictionary, precision and weights."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from innersearch.constructions.catalogue import CAUSAL, tree_policy
from innersearch.controller.close_rewards import TESTED_GAP, close_rewards
from innersearch.controller.controller import Controller, trained_behind, walker_of
from innersearch.controller.walker import Walker
from innersearch.errors import InputError
from innersearch.readers.named import NamedTree
from innersearch.tokens import text
from innersearch.tokens.explicit import CUSTOM, CustomFormat, TreeFormat
from innersearch.tokens.format import TokenFormat
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.teachers import Teacher, checked_walk
from innersearch.trees.tree import Tree

if TYPE_CHECKING:
    from innersearch.controller.trained import Trained

MAX_MEMORY_NUMBERS = 10**8  # nodes × token width
WITHIN_THE_PROOF = "The tree lies within the statement that is proved for these weights."


class Setup(NamedTuple):
    walker: Walker
    tree: Tree
    description: str
    warnings: list[str]
    over_tree: bool = False  # whether any two nodes compete, and not only siblings
    is_ranked: bool = True  # unless raw rewards were asked for


def constructed(named: NamedTree, problem: str, causal: bool, raw_rewards: bool) -> Setup:
    kind = tree_policy(problem, causal=causal)
    tree = _rewarded(named, kind, raw_rewards)
    families = np.bincount(tree.parents)
    if families.max() > kind.max_solved_siblings:
        raise InputError(
            f"{named.name(int(families.argmax()))!r} has {families.max():,} children; "
            f"the causal limit is {kind.max_solved_siblings:,}"
        )
    dictionary = CodeDictionary(len(tree))
    policy = kind(nodes=len(tree), dimension=dictionary.dimension, **_bounds(tree, kind))
    _check_size(policy, tree)
    return _setup(Controller(policy, dictionary, dtype=_quickest_type(policy)), kind, tree)


def given(named: NamedTree, walker: Walker, raw_rewards: bool) -> Setup:
    """A trained model is treated as its file would be."""
    if stored := trained_behind(walker):
        return trained(named, stored, raw_rewards)
    if not isinstance(walker, Controller):
        raise InputError("for a model outside the paper's class, give `weights` the file's path")
    return bounded(named, walker, "the controller", raw_rewards)


def bounded(named: NamedTree, controller: Controller, name: str, raw_rewards: bool) -> Setup:
    """For weights whose bounds are fixed."""
    tokens = controller.format
    kind, gap = _explicit(type(tokens), name), tokens.reward_gap
    if isinstance(tokens, CustomFormat):
        return _of_a_users_teacher(named, controller, raw_rewards)
    if controller.needs_projector:  # a trained model needs all the room that it has
        most = max(named.ranks(kind.compares_all_nodes).max(), 1)
        gap = max(gap, 2 * tokens.reward_bound / most)
    tree = _rewarded(named, kind, raw_rewards, gap)
    _check_size(tokens, tree)
    try:
        tokens.memory(tree, controller.dictionary)
    except InputError as error:
        ranks = "" if raw_rewards else " (rewards are centred ranks, Δ apart)"
        raise InputError(f"{name} does not cover this tree{ranks}: {error}") from None
    return _setup(controller, kind, tree)


def trained(named: NamedTree, stored: "Trained", raw_rewards: bool) -> Setup:
    if stored.limits is None:
        raise InputError(
            f"{stored.path} knows one tree and one dictionary; use discovered-dfs.safetensors"
        )
    if stored.is_language_model:
        return _of_a_language_model(named, stored, raw_rewards)
    if stored.problem.name == CUSTOM:
        controller = Controller(*stored.expanded(nodes=len(named.edges)))
        return _of_a_users_teacher(named, controller, raw_rewards)
    if stored.is_tied:
        kind = _explicit(stored.problem.format, stored.name)
        # The rewards are scaled, and not the weights, so that one proof serves every tree.
        tree = _rewarded(named, kind, raw_rewards)
        tree = Tree(tree.parents, tree.rewards / (tree.reward_bound or 1))
        gap = _bounds(tree, kind)["reward_gap"]
        return _setup(Controller(*stored.expanded(nodes=len(tree), reward_gap=gap)), kind, tree)
    tree = named.raw() if raw_rewards else Tree(named.parents, -named.ranks())
    description = f"trained {stored.problem.name} controller, d = {stored.model.dimension}"
    warnings = _beyond_training(tree, stored.limits.nodes, stored.limits.children, raw_rewards)
    return Setup(stored.outside(nodes=len(tree)), tree, description, list(warnings))


def _of_a_language_model(named: NamedTree, stored: "Trained", raw_rewards: bool) -> Setup:
    """A user's teacher may look at the rewards' values, so those must be levels already."""
    from innersearch.controller.proof import prove

    model, families = walker_of(stored), np.bincount(named.parents)
    if families.max() > text.LEVELS:
        raise InputError(
            f"{named.name(int(families.argmax()))!r} has {families.max():,} children, and a "
            f"language model can rank {text.LEVELS}"
        )
    keeps_rewards = raw_rewards or stored.problem.name == CUSTOM
    tree = named.raw() if keeps_rewards else Tree(named.parents, named.levels())
    if stored.problem.name == CUSTOM:
        tree = named.as_given()  # with the root's own reward
    cast(TreeFormat, model.format).check_tree(tree)
    description = f"trained {stored.problem.name} language model"
    description += f" ({stored.changes})" if stored.changes else ""
    notes = [WITHIN_THE_PROOF] if stored.problem.name == "dfs" and prove(model) else []
    return Setup(model, tree, description, notes, is_ranked=not keeps_rewards)


def _of_a_users_teacher(named: NamedTree, controller: Controller, raw_rewards: bool) -> Setup:
    """It may look at the rewards' values, so they change only if its walk stays the same."""
    tokens = cast(CustomFormat, controller.format)
    bound, ranks = tokens.reward_bound, named.ranks()
    tree = Tree(named.parents, bound * (1 - 2 * ranks / max(ranks.max(), 1)))
    is_ranked = True
    if raw_rewards:
        raw = named.raw()
        tree = Tree(raw.parents, raw.rewards * bound / max(raw.reward_bound, bound))
    if named.has_finite_rewards:
        own = named.as_given()
        fits = own.reward_bound <= bound and own.reward_gap >= tokens.reward_gap
        walk = checked_walk(cast(Teacher, tokens.taught_by), own)
        keeps_the_walk = walk == [step.node for step in tokens.teacher(tree)]
        if fits and (own.reward_gap >= TESTED_GAP * bound or not keeps_the_walk):
            tree, is_ranked = own, False
        elif not keeps_the_walk:
            raise InputError(
                f"this model takes rewards within ±{bound:g} and siblings {tokens.reward_gap:g} "
                "apart, and its teacher walks another way if we scale or rank these"
            )
    _check_size(tokens, tree)
    return _setup(controller, CustomFormat, tree)._replace(is_ranked=is_ranked)


def described(controller: Controller) -> str:
    tokens = controller.format
    description = f"{'causal ' if tokens.causal else ''}{tokens.name} construction"
    if controller.needs_projector:
        description = f"trained {tokens.name} controller"
    if controller.changes:
        description += f" ({controller.changes})"
    return f"{description}, d = {tokens.dimension}, {controller.dtype}"


def _setup(controller: Controller, kind: type[TreeFormat], tree: Tree) -> Setup:
    warnings = []
    if controller.needs_projector:
        warnings = list(_how_far_it_is_trusted(controller, kind.gap_of(tree)))
    return Setup(controller, tree, described(controller), warnings, kind.compares_all_nodes)


def _how_far_it_is_trusted(controller: Controller, gap: float) -> Iterator[str]:
    """The proof is made from the weights, so nothing that a file claims is taken on trust."""
    from innersearch.controller.proof import covers  # a construction needs no solver

    is_covered = covers(controller, gap)
    if is_covered:
        yield WITHIN_THE_PROOF
        return
    if is_covered is not None:
        yield "The tree lies outside the statements that can be proved for these weights."
    yield from (f"Warning: {each}" for each in close_rewards(controller, gap))


def _beyond_training(tree: Tree, nodes: int, children: int, raw_rewards: bool) -> Iterator[str]:
    trained_on = "Warning: the weights were trained on"
    if len(tree) > nodes:
        yield f"{trained_on} {nodes} nodes at most, and this tree has {len(tree):,}."
    if (widest := np.bincount(tree.parents).max()) > children:
        risk = f"with {widest:,} the walk may well go wrong"
        yield f"{trained_on} {children} children at most; {risk}."
    if raw_rewards:
        yield f"{trained_on} sibling ranks; with other rewards the walk will probably go wrong."


def _explicit(kind: type[TokenFormat], name: str) -> type[TreeFormat]:
    if not issubclass(kind, TreeFormat):
        raise InputError(f"{name} holds problem {kind.name!r}, which takes no explicit tree")
    return kind


def _bounds(tree: Tree, kind: type[TreeFormat]) -> dict[str, float]:
    """A tree in which no two nodes compete has no gap, so any will do."""
    bound, gap = tree.reward_bound, kind.gap_of(tree)
    return {"reward_bound": bound, "reward_gap": gap if math.isfinite(gap) else bound or 1}


def _quickest_type(tokens: TokenFormat) -> type:
    return np.float32 if tokens.suits_float32 else np.float64


def _rewarded(named: NamedTree, kind: type[TreeFormat], raw_rewards: bool, gap: float = 1) -> Tree:
    """With its own rewards, or with ranks that are centred and `gap` apart."""
    if raw_rewards:
        return named.raw(kind.compares_all_nodes)
    ranks = named.ranks(kind.compares_all_nodes)
    return Tree(named.parents, gap * (ranks.max() / 2 - ranks))


def _check_size(tokens: TokenFormat, tree: Tree) -> None:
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
