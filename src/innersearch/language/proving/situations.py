"""Every situation in which a language model takes a step of a `Search`.

A step knows its previous node and its current one, and can read the edges of the prompt. Names play
no part in the search, so we describe each node by its role in the step, and each edge by the roles
of its two ends and by its reward. That leaves finitely many situations, whatever the size of the
tree. Every step of every walk is in one of them, and a test holds the list to real walks.

The top, which is the root's parent, counts as a node here. Writing its name ends the text. So a
search that returns from the root ends like any other return, and only one that ends elsewhere has
situations of its own for that.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from itertools import product
from typing import NamedTuple

from innersearch.trees.search import DIGITS, Search, skipped_rewards


class Role(Enum):
    """What a node is to a step. A node has one role, and only `STRANGER` can have several nodes."""

    PREVIOUS = "the previous node"
    CURRENT = "the current node"
    PARENT = "the parent"  # of the current node, after a return; after a descent it is PREVIOUS
    NEXT_CHILD = "the first child that is left"  # which the search enters now
    STRANGER = "any other node"


PREVIOUS, CURRENT, PARENT, NEXT_CHILD, STRANGER = Role
THE_END = None  # in place of a role: the step must write the top's name, whatever its role is


class Edge(NamedTuple):
    """A kind of edge: the roles of its two ends, and its child's reward."""

    parent: Role
    child: Role
    reward: int


class Situation(NamedTuple):
    """What the tree may look like from one step, and which node the step must write."""

    move: str  # its name in a proof's table
    previous: Role  # CURRENT at `<go>`, where both nodes are the top, and otherwise PREVIOUS
    wanted: Role | None
    certain: list[Edge]  # the tree has exactly one edge of each of these kinds
    possible: list[Edge]  # each of its other edges is of one of these kinds


class Choice(NamedTuple):
    """Which children the current node has, apart from those that the search has visited."""

    entered: list[Edge]  # the edge into the one that it enters now, or nothing if there is none
    possible: list[Edge]  # the edges into the others, and those out of the one that it enters


def situations(search: Search) -> Iterator[Situation]:
    """Yield every situation of a search: at `<go>`, after a descent, and after a return."""
    for root_reward in DIGITS:  # the root is entered even if its reward is not in the order
        yield _at_the_start(root_reward)
        # The walk has come from the top, which has no edge into it and no other child.
        into_root = Edge(PREVIOUS, CURRENT, root_reward)
        yield from _after_a_descent(search, root_reward, above=[into_root], siblings=[])

    # The walk never leaves a goal. It enters only rewards in the order, but a parent may be the
    # root, which can have any reward.
    for child_reward, parent_reward in product(search.order, _all_but(*search.goals)):
        above = [Edge(PREVIOUS, CURRENT, child_reward), Edge(STRANGER, PREVIOUS, parent_reward)]
        siblings = _edges(PREVIOUS, STRANGER, _all_but(child_reward))
        yield from _after_a_descent(search, child_reward, above, siblings)
        if search.backtracks and child_reward not in search.goals:
            yield from _after_a_return(search, parent_reward, child_reward)


def _at_the_start(root_reward: int) -> Situation:
    """Return the situation at `<go>`. The current node is the top, whose only child is the root."""
    certain = [Edge(CURRENT, NEXT_CHILD, root_reward)]
    possible = _edges(NEXT_CHILD, STRANGER) + _edges(STRANGER, STRANGER)
    return Situation("start", CURRENT, NEXT_CHILD, certain, possible)


def _after_a_descent(
    search: Search, current_reward: int, above: list[Edge], siblings: list[Edge]
) -> Iterator[Situation]:
    """Yield the situations at a node that the walk has just entered, so no child is visited.

    `above` holds the edges into this node and its parent, and `siblings` those into its siblings.
    """
    around = siblings + _edges(STRANGER, STRANGER)
    if current_reward in search.goals:
        children = _edges(CURRENT, STRANGER)
        yield Situation("end at a goal", PREVIOUS, THE_END, above, children + around)
        return
    for choice in _choices(search, rewards_left=search.order):
        certain = above + choice.entered
        possible = choice.possible + around
        if choice.entered:
            yield Situation("down again", PREVIOUS, NEXT_CHILD, certain, possible)
        elif search.backtracks:
            yield Situation("up from a leaf", PREVIOUS, PREVIOUS, certain, possible)
        else:
            yield Situation("end at a leaf", PREVIOUS, THE_END, certain, possible)


def _after_a_return(
    search: Search, current_reward: int, previous_reward: int
) -> Iterator[Situation]:
    """Yield the situations at a node to which the walk has come back from one of its children.

    The children that come earlier in the order than that one have been visited. None of them was a
    goal, or the walk would have ended there.
    """
    place = search.order.index(previous_reward)
    earlier = [reward for reward in search.order[:place] if reward not in search.goals]
    path = [Edge(CURRENT, PREVIOUS, previous_reward), Edge(PARENT, CURRENT, current_reward)]
    visited_children = _edges(CURRENT, STRANGER, earlier)
    below_previous = _edges(PREVIOUS, STRANGER)
    siblings = _edges(PARENT, STRANGER, _all_but(current_reward))
    into_parent = _edges(STRANGER, PARENT)  # there is none if the parent is the top
    elsewhere = _edges(STRANGER, STRANGER)
    around = visited_children + below_previous + siblings + into_parent + elsewhere
    for choice in _choices(search, rewards_left=search.order[place + 1 :]):
        certain = path + choice.entered
        possible = choice.possible + around
        if choice.entered:
            yield Situation("down to a sibling", PREVIOUS, NEXT_CHILD, certain, possible)
        else:
            yield Situation("up again", PREVIOUS, PARENT, certain, possible)


def _choices(search: Search, rewards_left: Sequence[int]) -> Iterator[Choice]:
    """Yield the case with no child to enter, and one for each reward that the first may have."""
    skipped_children = _edges(CURRENT, STRANGER, skipped_rewards(search))
    yield Choice(entered=[], possible=skipped_children)
    for place, reward in enumerate(rewards_left):
        later_children = _edges(CURRENT, STRANGER, rewards_left[place + 1 :])
        below_the_first = _edges(NEXT_CHILD, STRANGER)
        possible = skipped_children + later_children + below_the_first
        yield Choice([Edge(CURRENT, NEXT_CHILD, reward)], possible)


def _edges(parent: Role, child: Role, rewards: Iterable[int] = DIGITS) -> list[Edge]:
    """Return the kinds of edge with these ends, one for each reward."""
    return [Edge(parent, child, reward) for reward in rewards]


def _all_but(*rewards: int) -> list[int]:
    """Return the other rewards. Those of a node's siblings are such, since siblings never tie."""
    return [other for other in DIGITS if other not in rewards]
