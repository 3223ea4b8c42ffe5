"""`Search`: a search on trees with whole rewards, as data."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from itertools import islice
from numbers import Integral

import numpy as np

from innersearch.errors import InputError, require, require_booleans, shown
from innersearch.trees.tree import Tree

DIGITS = range(10)  # the rewards that a search knows
HIGHEST_FIRST = tuple(reversed(DIGITS))
LOWEST_FIRST = tuple(DIGITS)
NAME = re.compile(r"(dfs|greedy)(?: order=([0-9]+))?(?: goals=([0-9]+))?")


@dataclass(frozen=True, init=False)
class Search:
    """A search on trees whose rewards are the whole numbers 0 to 9.

    At a node it enters the children whose rewards are in `order`, in that order, and skips the
    others. It ends on entering a node whose reward is among the `goals`, the root included. Without
    `backtracks` it ends where it would first return. Call it with a `Tree` to get its walk.
    """

    order: tuple[int, ...]
    goals: tuple[int, ...]
    backtracks: bool

    def __init__(
        self,
        order: Iterable[int] = range(9, -1, -1),
        goals: Iterable[int] = (),
        backtracks: bool = True,
    ):
        if isinstance(order, Set):
            raise InputError(f"order must be a list, and not the unordered set {shown(order)}")
        order, goals = _digits(order, "order"), _digits(goals, "goals")
        if not order:
            raise InputError("order must hold at least one reward")
        if skipped := [goal for goal in goals if goal not in order]:
            raise InputError(f"the goal {skipped[0]} is not in order, so the search would skip it")
        require_booleans(backtracks=backtracks)
        vars(self).update(order=order, goals=tuple(sorted(goals)), backtracks=bool(backtracks))

    def __call__(self, tree: Tree) -> list[int]:
        """Return the nodes of the walk, with its returns. Tied siblings go in the edges' order."""
        require(tree, Tree, "what a Search walks", "a Tree")
        require_digits(tree, "a Search")
        return list(visits(self, tree))

    def __str__(self) -> str:
        """Describe the search in English."""
        child = "unvisited child" if self.backtracks else "child"
        sentences = [
            "The search starts at the root.",
            f"At a node it enters the {child} {_preference(self)}.",
        ]
        if skipped := skipped_rewards(self):
            sentences.append(f"It never enters a child whose reward is {_either(skipped)}.")
        if self.backtracks:
            sentences.append(
                "If there is no child to enter, it returns to the parent, or ends if it is at the "
                "root."
            )
        else:
            sentences.append("If there is no child to enter, it ends.")
        if self.goals:
            sentences.append(
                "It also ends as soon as it is at a node whose reward is "
                f"{_either(self.goals)}, even if that is the root."
            )
        return " ".join(sentences)


def visits(search: Search, tree: Tree) -> Iterator[int]:
    """Yield the nodes of a search's walk, on a tree whose rewards are digits."""

    def children_to_enter(node: int) -> Iterator[int]:
        entered = [child for child in tree.children(node) if tree.reward(child) in search.order]
        return iter(sorted(entered, key=lambda child: search.order.index(int(tree.reward(child)))))

    path = [(tree.root, children_to_enter(tree.root))]
    while path:
        node, unvisited = path[-1]
        yield node
        if tree.reward(node) in search.goals:
            return
        if (child := next(unvisited, None)) is not None:
            path.append((child, children_to_enter(child)))
        elif search.backtracks:
            path.pop()
        else:
            return


def skipped_rewards(search: Search) -> list[int]:
    """Return the rewards of the children that a search never enters."""
    return [reward for reward in DIGITS if reward not in search.order]


def needs_only_ranks(search: Search) -> bool:
    """Return whether the walk stays the same if each reward gives way to its rank."""
    return not search.goals and search.order in (HIGHEST_FIRST, LOWEST_FIRST)


def name_of(search: Search) -> str:
    """Return a search as the short text that files hold, such as "dfs order=987 goals=9"."""
    parts = ["dfs" if search.backtracks else "greedy"]
    if search.order != HIGHEST_FIRST:
        parts.append("order=" + "".join(map(str, search.order)))
    if search.goals:
        parts.append("goals=" + "".join(map(str, search.goals)))
    return " ".join(parts)


def search_called(name: str) -> Search | None:
    """Read what `name_of` wrote, or return None if the text has another form."""
    if not (match := NAME.fullmatch(name)):
        return None
    kind, order, goals = match.groups()
    return Search(map(int, order) if order else HIGHEST_FIRST, map(int, goals or ""), kind == "dfs")


def require_digits(tree: Tree, taker: str) -> None:
    """Refuse a tree with a reward that is no digit. `taker` says what cannot take it."""
    if (others := tree.rewards[~np.isin(tree.rewards, DIGITS)]).size:
        raise InputError(
            f"{taker} takes the whole rewards 0 to 9, as random_trees(…, levels=10) draws them, "
            f"and not {others.min():g}"
        )


def _digits(given: object, argument: str) -> tuple[int, ...]:
    """Return a user's rewards, which must be different digits."""
    if not isinstance(given, Iterable) or isinstance(given, str | bytes | Mapping):
        raise InputError(f"{argument} must be a list of rewards, such as [9], not {shown(given)}")
    rewards: list[int] = []
    for reward in islice(given, len(DIGITS) + 1):  # any more must hold a fault by then
        if isinstance(reward, bool) or not isinstance(reward, Integral) or reward not in DIGITS:
            raise InputError(f"{argument} takes the whole rewards 0 to 9, not {shown(reward)}")
        if reward in rewards:
            raise InputError(f"{argument} holds the reward {reward} twice")
        rewards.append(int(reward))
    return tuple(rewards)


def _preference(search: Search) -> str:
    """Say which child comes first, as the end of a sentence."""
    if list(search.order) == sorted(search.order, reverse=True):
        return "with the highest reward"
    if list(search.order) == sorted(search.order):
        return "with the lowest reward"
    return f"whose reward comes first in the order {', '.join(map(str, search.order))}"


def _either(rewards: Iterable[int]) -> str:
    """Return "1", "1 or 2" or "1, 2 or 3"."""
    *others, last = map(str, rewards)
    return f"{', '.join(others)} or {last}" if others else last
