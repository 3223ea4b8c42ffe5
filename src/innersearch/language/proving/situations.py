"""Every situation in which a language model takes a step of depth-first search.

A step knows its previous node and its current one, and can read the edges of the prompt. Names play
no part in the search, so we describe each node by its role in the step, and each edge by the roles
of its two ends and by its reward. That leaves finitely many situations, whatever the size of the
tree. Every step of every walk is in one of them, and a test holds the list to real walks.

The top, which is the root's parent, counts as a node here. Writing its name ends the text.
"""

from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import product
from typing import NamedTuple

from innersearch.language.format import LEVELS

ALL_REWARDS = range(LEVELS)


class Role(Enum):
    """What a node is to a step. A node has one role, and only `STRANGER` can have several nodes."""

    PREVIOUS = "the previous node"
    CURRENT = "the current node"
    PARENT = "the parent"  # of the current node, after a return; after a descent it is PREVIOUS
    NEXT_CHILD = "the best child that is left"  # which the search enters now
    STRANGER = "any other node"


PREVIOUS, CURRENT, PARENT, NEXT_CHILD, STRANGER = Role


class Edge(NamedTuple):
    """A kind of edge: the roles of its two ends, and its child's reward."""

    parent: Role
    child: Role
    reward: int


class Situation(NamedTuple):
    """What the tree may look like from one step, and which node the step must write."""

    move: str  # its name in a proof's table
    previous: Role  # CURRENT at `<go>`, where both nodes are the top, and otherwise PREVIOUS
    wanted: Role
    certain: list[Edge]  # the tree has exactly one edge of each of these kinds
    possible: list[Edge]  # each of its other edges is of one of these kinds


class Choice(NamedTuple):
    """Which of the current node's children the search has not visited yet."""

    entered: list[Edge]  # the edge into the best of them, or nothing if there are none
    possible: list[Edge]  # the edges into the others, and those out of the best one


def situations() -> Iterator[Situation]:
    """Yield every situation: at `<go>`, after a descent, and after a return."""
    for root_reward in ALL_REWARDS:
        yield _at_the_start(root_reward)
        # The walk has come from the top, which has no edge into it and no other child.
        yield from _after_a_descent([Edge(PREVIOUS, CURRENT, root_reward)], siblings=[])
    for current_reward, previous_reward in product(ALL_REWARDS, repeat=2):
        above = [Edge(PREVIOUS, CURRENT, current_reward), Edge(STRANGER, PREVIOUS, previous_reward)]
        siblings = _edges(PREVIOUS, STRANGER, _all_but(current_reward))
        yield from _after_a_descent(above, siblings)
        yield from _after_a_return(current_reward, previous_reward)


def _at_the_start(root_reward: int) -> Situation:
    """Return the situation at `<go>`. The current node is the top, whose only child is the root."""
    certain = [Edge(CURRENT, NEXT_CHILD, root_reward)]
    possible = _edges(NEXT_CHILD, STRANGER) + _edges(STRANGER, STRANGER)
    return Situation("start", CURRENT, NEXT_CHILD, certain, possible)


def _after_a_descent(above: list[Edge], siblings: list[Edge]) -> Iterator[Situation]:
    """Yield the situations at a node that the walk has just entered, so no child is visited.

    `above` holds the edges into this node and its parent, and `siblings` those into its siblings.
    """
    for choice in _choices(rewards_left=ALL_REWARDS):
        certain = above + choice.entered
        possible = choice.possible + siblings + _edges(STRANGER, STRANGER)
        if choice.entered:
            yield Situation("down again", PREVIOUS, NEXT_CHILD, certain, possible)
        else:
            yield Situation("up from a leaf", PREVIOUS, PREVIOUS, certain, possible)


def _after_a_return(current_reward: int, previous_reward: int) -> Iterator[Situation]:
    """Yield the situations at a node to which the walk has come back from one of its children.

    The children are visited best first, so those of a higher reward than that child's are done.
    """
    path = [Edge(CURRENT, PREVIOUS, previous_reward), Edge(PARENT, CURRENT, current_reward)]
    visited_children = _edges(CURRENT, STRANGER, range(previous_reward + 1, LEVELS))
    below_previous = _edges(PREVIOUS, STRANGER)
    siblings = _edges(PARENT, STRANGER, _all_but(current_reward))
    into_parent = _edges(STRANGER, PARENT)  # there is none if the parent is the top
    elsewhere = _edges(STRANGER, STRANGER)
    around = visited_children + below_previous + siblings + into_parent + elsewhere
    for choice in _choices(rewards_left=range(previous_reward)):
        certain = path + choice.entered
        possible = choice.possible + around
        if choice.entered:
            yield Situation("down to a sibling", PREVIOUS, NEXT_CHILD, certain, possible)
        else:
            yield Situation("up again", PREVIOUS, PARENT, certain, possible)


def _choices(rewards_left: range) -> Iterator[Choice]:
    """Yield the case without an unvisited child, and one for each reward that the best may have."""
    yield Choice(entered=[], possible=[])
    for best in rewards_left:
        worse_children = _edges(CURRENT, STRANGER, range(best))
        below_the_best = _edges(NEXT_CHILD, STRANGER)
        yield Choice([Edge(CURRENT, NEXT_CHILD, best)], worse_children + below_the_best)


def _edges(parent: Role, child: Role, rewards: Iterable[int] = ALL_REWARDS) -> list[Edge]:
    """Return the kinds of edge with these ends, one for each reward."""
    return [Edge(parent, child, reward) for reward in rewards]


def _all_but(reward: int) -> list[int]:
    """Return the rewards that a node's siblings may have, since siblings never tie."""
    return [other for other in ALL_REWARDS if other != reward]
