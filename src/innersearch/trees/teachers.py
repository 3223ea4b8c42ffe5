"""The ordinary searches that a controller is judged against.

They ask only for a node's children, best first, so they also walk trees too large to store.
"""

import json
from bisect import insort
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, zip_longest
from numbers import Integral
from typing import TypeVar

from innersearch.errors import InputError, shown
from innersearch.trees.tree import Tree

Node = TypeVar("Node")
Teacher = Callable[[Tree], Iterable[int]]  # gives the nodes of a walk, from the root on

MOST_STEPS_FOR_EACH_NODE = 50


def greedy_walk(root: Node, children: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """Yield the nodes from the root to a leaf, always going to the best child."""
    node: Node | None = root
    while node is not None:
        yield node
        node = next(iter(children(node)), None)


def dfs_walk(root: Node, children: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """Yield the nodes of a reward-ordered depth-first search, with every return to a parent."""
    path = [(root, iter(children(root)))]
    while path:
        node, unvisited = path[-1]
        yield node
        child = next(unvisited, None)
        if child is None:
            path.pop()
        else:
            path.append((child, iter(children(child))))


def best_first_walk(
    root: Node, children: Callable[[Node], Iterable[Node]], reward: Callable[[Node], float]
) -> Iterator[Node]:
    """Yield each node once, always the best one whose parent has been visited."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        for child in children(node):
            insort(waiting, child, key=reward)


def checked_walk(teacher: Teacher, tree: Tree) -> list[int]:
    """Return the walk of a user's teacher, after checking that it is legal and repeatable.

    The teacher is called twice. Its own exceptions pass through.
    """
    walk = _legal_walk(teacher, tree)
    again = _legal_walk(teacher, tree)
    for step, (first, second) in enumerate(zip_longest(walk, again, fillvalue="the end")):
        if first != second:
            fault = f"gave {first} in one call and {second} in the next"
            raise _bad_teacher(tree, step, f"{fault}; its walk must depend on the tree alone")
    return walk


def example_walks(teacher: Teacher, trees: Iterable[Tree]) -> str:
    """Return the trees and the teacher's walks on them as JSON, for `require_same_teacher`."""
    rows = [
        [
            tree.parents.tolist(),
            tree.rewards.tolist(),
            tree.nodes.tolist(),
            _legal_walk(teacher, tree),
        ]
        for tree in trees
    ]
    return json.dumps(rows, separators=(",", ":"))


def require_same_teacher(teacher: Teacher, examples: str) -> None:
    """Refuse a teacher that does not repeat the walks which `example_walks` recorded."""
    try:
        walked = [(Tree(*arrays), walk) for *arrays, walk in json.loads(examples or "[]")]
    except (ValueError, TypeError):
        raise InputError("its record of the teacher's walks is damaged") from None
    for tree, walk in walked:
        if (other := _legal_walk(teacher, tree)) != walk:
            raise InputError(
                f"this model learned from another teacher, which walked {walk} where this one "
                f"walks {other}. The tree is {tree}"
            )


def _legal_walk(teacher: Teacher, tree: Tree) -> list[int]:
    """Return a teacher's walk. Refuse one that leaves the tree, skips the root or never ends."""
    given = teacher(tree)
    most = MOST_STEPS_FOR_EACH_NODE * len(tree)
    if not isinstance(given, Iterable):
        raise _bad_teacher(tree, 0, f"returned {shown(given)}; return or yield the walk's nodes")
    walk = list(islice(given, most + 1))
    nodes = set(tree.nodes.tolist())
    for step, node in enumerate(walk):
        if isinstance(node, bool) or not isinstance(node, Integral) or node not in nodes:
            raise _bad_teacher(tree, step, f"gave {shown(node)}, which is no node")
    if walk[:1] != [tree.root]:
        first = walk[0] if walk else "nothing"
        raise _bad_teacher(tree, 0, f"gave {first}, but a walk starts at the root, {tree.root}")
    if len(walk) > most:
        limit = f"the limit is {MOST_STEPS_FOR_EACH_NODE} steps for each node"
        raise _bad_teacher(tree, most, f"had not ended; {limit}")
    return [int(node) for node in walk]


def _bad_teacher(tree: Tree, step: int, fault: str) -> InputError:
    return InputError(f"at step {step} the teacher {fault}. The tree is {tree}")
