"""What the nested formats share: from nodes that hold their children to edges."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from innersearch.errors import InputError
from innersearch.search.codes import MAX_NODES
from innersearch.search.tree_files.named import (
    MAX_NESTING,
    TOO_DEEP,
    TOO_MANY_NODES,
    Edge,
    NamedTree,
    assemble,
    stable_ids,
)
from innersearch.search.tree_files.rewards import read_rewards


class Node(NamedTuple):
    name: str
    reward: str
    label: str
    children: Sequence[Any]


def unfold(root: Any, describe: Callable[[Any], Node]) -> NamedTree:
    """In preorder, without recursion."""
    nodes: list[Node] = []
    parents: list[int | None] = []
    waiting: list[tuple[Any, int | None, int]] = [(root, None, 0)]
    while waiting:
        raw, parent, depth = waiting.pop()
        if len(nodes) == MAX_NODES or depth > MAX_NESTING:
            raise InputError(TOO_DEEP if depth > MAX_NESTING else TOO_MANY_NODES)
        nodes.append(describe(raw))
        parents.append(parent)
        waiting += [(child, len(nodes) - 1, depth + 1) for child in reversed(nodes[-1].children)]
    ids = stable_ids([node.name for node in nodes])
    rewards = read_rewards(
        [(n.reward, f"node {name!r}") for n, name in zip(nodes, ids, strict=True)]
    )
    edges = (
        Edge(None if parent is None else ids[parent], name, reward, label=node.label)
        for parent, name, reward, node in zip(parents, ids, rewards, nodes, strict=True)
    )
    return assemble(edges, _naming_notes([node.name for node in nodes]))


def _naming_notes(names: list[str]) -> Iterator[str]:
    unnamed = names.count("")
    if unnamed:
        yield f"Nodes without a name ({unnamed:,}) are called # and their place in the file."
    if repeats := len(names) - unnamed - len(set(names) - {""}):
        yield f"Names that repeat an earlier one ({repeats:,}) end in #2, #3 and so on."
