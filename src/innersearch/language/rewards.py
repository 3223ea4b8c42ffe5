"""The rewards with which a user's tree is given to a language model."""

from typing import NamedTuple

from innersearch.errors import InputError
from innersearch.readers.named import NamedTree, fault
from innersearch.trees.search import DIGITS
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import Tree

ROOT_WITHOUT_REWARD = "The root has no reward, so it was given {}, which is no goal."


class Rewarded(NamedTuple):
    """A user's tree with rewards that a prompt can hold."""

    tree: Tree
    is_ranked: bool  # whether ranks among siblings have replaced the rewards
    notes: list[str]


def with_ranks(named: NamedTree) -> Rewarded:
    """Give each node its rank among its siblings. That suits a search that needs only the order."""
    return Rewarded(Tree(named.parents, named.levels()), is_ranked=True, notes=[])


def with_own_rewards(named: NamedTree, search: SearchSpec) -> Rewarded:
    """Keep the rewards, for a search whose walk ranks would change. They must be digits."""
    why = "and this model's search needs each reward as a whole number from 0 to 9"
    root, *others = named.edges
    for edge in named.edges:
        if edge.reward is None and edge is not root:
            raise fault(edge, f"{edge.child!r} has no reward, {why}")
        if edge.reward is not None and edge.reward not in DIGITS:
            raise fault(edge, f"{edge.child!r} has the reward {edge.reward}, {why}")
    for first, second, *_ in named.tied():
        edge = named.edges[second - 1]
        raise fault(edge, f"{edge.child!r} ties with {named.name(first)!r}; siblings must differ")

    # A list of edges has no place for the root's reward.
    goals = search.rule.goals if search.rule else ()
    no_goals = [reward for reward in DIGITS if reward not in goals]
    notes = []
    if root.reward is not None:
        root_reward = int(root.reward)
    elif no_goals:
        root_reward = no_goals[0]
        notes = [ROOT_WITHOUT_REWARD.format(root_reward)] if goals else []
    else:
        raise InputError(f"the root {root.child!r} has no reward, {why}")
    rewards = [root_reward, *(int(edge.reward or 0) for edge in others)]
    return Rewarded(Tree(named.parents, rewards), is_ranked=False, notes=notes)
