"""A user's search problem as a front end of Problem III.

It numbers the states, ranks them, and checks what the user's functions return.
"""

import math
from collections.abc import AsyncIterable, Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from inspect import isawaitable, iscoroutine, isroutine
from itertools import islice
from numbers import Rational
from typing import Any, SupportsFloat

import numpy as np

from innersearch.errors import InputError, is_boolean, require_hashable, shown
from innersearch.tokens.generated import GeneratedFormat
from innersearch.trees.front_ends import Proposal
from innersearch.trees.tree import DUMMY

# The most states from one call of `expand`, repeats included. It catches an endless generator.
MAX_PROPOSED = 100_000
MOST_ITEMS_LOOKED_AT = 200  # in each container within a state


@dataclass
class Node:
    """A state, with its place in the tree that the search has generated."""

    state: Hashable
    parent: int
    score: Any = None
    rank: int = 0  # among its siblings; 0 is the best
    children: list[int] | None = None  # as proposed; None until it is expanded

    def __post_init__(self) -> None:
        self._hash = hash(self.state)

    def require_unchanged(self) -> None:
        """Raise an error if the state's hash has changed since the node was made."""
        if hash(self.state) != self._hash:
            raise changed_in_place(self.state)


class States:
    """The states that a search has generated so far, as the nodes of a tree.

    The nodes are numbered from 1, in the order in which their states were first proposed.
    """

    def __init__(
        self,
        root: Hashable,
        expand: Callable[[Any], Iterable[Hashable]],
        score: Callable[[Any], Any] | None,
        tokens: GeneratedFormat,
    ):
        require_state(root, "the root")
        self._expand = expand
        self._score = score
        self._known = {root}
        self.tokens = tokens
        self.nodes = {1: Node(root, DUMMY)}
        self.repeats = 0  # the proposals that were skipped, since their states were known
        # Whether `expand` changed a container that a state shares with a child. That may be a
        # cache, so it gives only a warning.
        self.shares_a_changed_part = False

    @property
    def has_room(self) -> bool:
        """Whether the dictionary has enough symbols left for one more node's children."""
        return len(self.nodes) + self.tokens.branching <= self.tokens.nodes

    def propose(self, thought: np.ndarray, node: int, phase: int) -> Proposal | None:
        """Return a node's child number `phase`, counted from 1, or None if it has no more.

        The first call for a node expands it. The proposal's reward comes from the child's rank. Its
        thought is empty, since the state stays here and the node stands for it.
        """
        children = self.nodes[node].children
        if children is None:
            children = self.nodes[node].children = self._add_children(node)
        if phase > len(children):
            return None
        child = children[phase - 1]
        bound = self.tokens.reward_bound
        spacing = 2 * bound / max(self.tokens.branching - 1, 1)  # the ranks fill [-R, R]
        return Proposal([], child, bound - spacing * self.nodes[child].rank)

    def shown(self, node: int) -> str:
        """Return a node's state as text for a message."""
        return shown(self.nodes[node].state) if node in self.nodes else "no known state"

    def path_to(self, node: int) -> list[Hashable]:
        """Return the states from the root to a node."""
        path = []
        while node != DUMMY:
            path.append(self.nodes[node].state)
            node = self.nodes[node].parent
        return path[::-1]

    def _add_children(self, parent: int) -> list[int]:
        """Expand a node, rank its children by their scores, and return their new numbers."""
        children = self._new_states(parent)
        best_first = children
        if self._score:
            for child in children:
                child.score = as_number(self._score(child.state), child.state)
            best_first = sorted(children, key=lambda child: child.score, reverse=True)
        for rank, child in enumerate(best_first):
            child.rank = rank
        numbered = dict(enumerate(children, len(self.nodes) + 1))
        self.nodes |= numbered
        return list(numbered)

    def _new_states(self, number: int) -> list[Node]:
        """Call `expand` on a node's state, check what it gives, and return the new states."""
        parent = self.nodes[number]
        new = []
        state = parent.state
        parent.require_unchanged()
        call = f"expand({shown(state)})"
        # Each object that we have seen, with its likeness at the time, by its id. Holding the
        # object keeps that id from being used again.
        seen = {id(state): (state, likeness(state))}
        before = containers(state)
        for count, child in enumerate(as_states(self._expand(state), state), 1):
            require_state(child, f"a state from {call}")
            now = likeness(child)
            _, at_first = seen.setdefault(id(child), (child, now))
            if at_first != now:
                raise changed_in_place(child)
            if child in self._known:
                self.repeats += 1
            else:
                self._known.add(child)
                new.append(Node(child, number))
            if len(new) > (most := self.tokens.branching):
                raise InputError(
                    f"{call} gives too many states; this model knows at most {most} children of "
                    f"a state, so keep the best {most}"
                )
            if count > MAX_PROPOSED:
                raise InputError(
                    f"{call} gives too many states; the limit is {MAX_PROPOSED:,}, repeats included"
                )
        for node in (parent, *new):
            node.require_unchanged()
        changed = {key for key, now in containers(state).items() if before.get(key, now) != now}
        if changed and any(changed & containers(node.state).keys() for node in new):
            self.shares_a_changed_part = True
        return new


def _refuse_async(answer: Any, function: str, state: Hashable) -> None:
    """Raise an error if a user's function has returned something that must be awaited."""
    if isawaitable(answer) or isinstance(answer, AsyncIterable):
        if iscoroutine(answer):
            answer.close()  # or Python would warn that it was never awaited
        raise InputError(
            f"{function}({shown(state)}) is asynchronous; write a plain def, which may call "
            "asyncio.run"
        )


def as_states(answer: Any, state: Hashable) -> Iterable[Any]:
    """Return what `expand` gave for a state, after checking that it is an iterable of states."""
    _refuse_async(answer, "expand", state)
    if isinstance(answer, str | bytes) or not isinstance(answer, Iterable):
        raise InputError(
            f"expand({shown(state)}) returned {shown(answer)}; it should return or yield the next "
            "states, or an empty list"
        )
    return answer


def as_number(score: Any, state: Hashable) -> Any:
    """Return what `score` gave for a state as a number, or raise an error if it is none.

    Integers, fractions and decimals stay exact. A tensor of one number becomes a float.
    """
    _refuse_async(score, "score", state)
    if isinstance(score, Rational) or (isinstance(score, Decimal) and not score.is_nan()):
        return score
    is_number = isinstance(score, SupportsFloat) and not isinstance(score, str | bytes)
    try:
        if is_number and not math.isnan(number := float(score)):
            return number
    except (TypeError, ValueError, RuntimeError):  # an array of several numbers
        pass
    raise InputError(f"score({shown(state)}) is {shown(score)}, which is not a number")


def as_truth(answer: Any, state: Hashable) -> bool:
    """Return what `is_goal` gave for a state as a bool, or raise an error with advice."""
    _refuse_async(answer, "is_goal", state)
    if is_boolean(answer):
        return bool(answer)
    if isinstance(answer, Iterator):
        advice = "a generator; is `all` or `any` missing?"
    elif isroutine(answer):
        advice = "a function; call it, with ()"
    elif math.prod(getattr(answer, "shape", ())) != 1:
        advice = "an array; return its .all() or .any()"
    else:
        advice = f"{shown(answer)}, which is no boolean; return True or False alone"
    raise InputError(f"is_goal({shown(state)}) returned {advice}")


def require_state(state: Any, what: str) -> None:
    """Refuse a state that is not hashable, or is or holds a tensor. `what` names it."""
    require_hashable(state, what)
    parts = islice(state, MOST_ITEMS_LOOKED_AT) if isinstance(state, tuple | frozenset) else []
    if any(hasattr(each, "__torch_function__") for each in (state, *parts)):
        raise InputError(
            f"{what} is or holds a tensor, which equals only itself, so no repeat would be "
            "noticed; use tuples, such as tuple(tensor.flatten().tolist())"
        )


def likeness(state: Hashable) -> object:
    """Return a summary of a state, by which a change in place can be noticed.

    That is its hash, unless it is hashed by its identity. Then its attributes are looked into.
    """
    if type(state).__hash__ is not object.__hash__:
        return hash(state)
    return _contents(getattr(state, "__dict__", None), depth=3)


def _contents(part: Any, depth: int) -> object:
    """Return a summary of a value that looks into containers, down to `depth` levels."""
    if isinstance(part, np.ndarray | bytearray):
        return hash(bytes(np.ascontiguousarray(part).data))
    if isinstance(part, dict | list | set | tuple) and depth:
        items = part.values() if isinstance(part, dict) else part
        return len(part), [_contents(x, depth - 1) for x in islice(items, MOST_ITEMS_LOOKED_AT)]
    return hash(part) if isinstance(part, int | float | str) else id(part)


def containers(state: Hashable) -> dict[int, object]:
    """Return a summary of each list, set or array among a state's attributes, by its id."""
    parts = getattr(state, "__dict__", {}).values()
    return {id(x): _contents(x, depth=2) for x in parts if isinstance(x, list | set | np.ndarray)}


def changed_in_place(state: Hashable) -> InputError:
    """Return the error for a state that was changed after it was stored."""
    return InputError(
        f"the state {shown(state)} was changed after it was stored; copy a state before you change "
        "it, as with copy.deepcopy, and yield the copy"
    )
