"""The ordinary searches that a controller is judged against.

They ask only for a node's children, best first, so they also walk trees too large to store.
"""

from bisect import insort
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node")


def greedy_walk(root: Node, children: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """From the root to a leaf, always to the best child."""
    node: Node | None = root
    while node is not None:
        yield node
        node = next(iter(children(node)), None)


def dfs_walk(root: Node, children: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """Reward-ordered depth-first search, with every return to a parent."""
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
    """Each node once: always the best one whose parent has been visited."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        for child in children(node):
            insort(waiting, child, key=reward)
