"""A tree with the user's own names and rewards, checked. It is made of edges, or nested nodes."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from innersearch.errors import InputError
from innersearch.readers.rewards import as_text, by_field, read_rewards, reward_field
from innersearch.trees.codes import MAX_NODES
from innersearch.trees.tree import DUMMY, Tree, sibling_ranks

MAX_NESTING = 10_000
TOO_MANY_NODES = f"the tree has more than the limit of {MAX_NODES:,} nodes"
TOO_DEEP = f"the tree is nested deeper than the limit of {MAX_NESTING:,}; use an edge list"


class Edge(NamedTuple):
    """An edge as the user gave it, with its place in the source for messages."""

    parent: Hashable | None  # None for the root
    child: Hashable
    reward: Decimal | None
    where: str = ""  # such as "row 3"
    label: str = ""


@dataclass
class NamedTree:
    """A checked tree with the user's own names and rewards.

    Node i + 1 is the child of edge i. The root comes first, and the rest in file order.
    """

    edges: list[Edge]
    notes: list[str] = field(default_factory=list)
    root_note: str = ""  # if the choice of the root may surprise

    def __post_init__(self) -> None:
        self.number = {edge.child: node for node, edge in enumerate(self.edges, 1)}
        self.parents = np.array([self.number.get(edge.parent, DUMMY) for edge in self.edges])

    def name(self, node: int) -> Hashable:
        """Return the user's name for a node's number."""
        return self.edges[node - 1].child if 1 <= node <= len(self.edges) else "(no node)"

    def ranks(self, over_tree: bool = False) -> np.ndarray:
        """Return each node's rank among its siblings, or with `over_tree` among all nodes.

        The best has rank 0. Ties keep their order, and nodes without a reward come last.
        """
        rewards = [edge.reward for edge in self.edges]
        given = sorted({reward for reward in rewards if reward is not None}, reverse=True)
        place: dict[Decimal | None, int] = {reward: i for i, reward in enumerate(given)}
        places = np.array([place.get(reward, len(given)) for reward in rewards])
        return sibling_ranks(self._rivals(over_tree), places)

    def levels(self) -> np.ndarray:
        """Return each node's rank among its siblings from the worst up, as a prompt has it."""
        return np.bincount(self.parents)[self.parents] - 1 - self.ranks()

    def tied(self, over_tree: bool = False) -> list[list[int]]:
        """Return the groups of nodes that compete with each other and have the same reward."""
        groups = defaultdict(list)
        for node, (edge, rivals) in enumerate(
            zip(self.edges, self._rivals(over_tree), strict=True), 1
        ):
            if edge.reward is not None:
                groups[rivals, edge.reward].append(node)
        return [nodes for nodes in groups.values() if len(nodes) > 1]

    def _rivals(self, over_tree: bool) -> np.ndarray:
        """Return a number for each node, which is the same for nodes that compete."""
        return np.minimum(self.parents, 1) if over_tree else self.parents

    def rank_note(self, over_tree: bool = False) -> str:
        """Return the note that tells the user how the rewards became ranks."""
        missing = sum(edge.reward is None for edge in self.edges[1:])
        rivals = "all nodes" if over_tree else "its siblings"
        if missing and missing == len(self.edges) - 1:
            return (
                f"No rewards were found or asked for, so each node's rank among {rivals} is its "
                "place in the file."
            )
        note = f"The model was given each node's rank among {rivals}, in place of its reward."
        if ties := sum(len(nodes) - 1 for nodes in self.tied(over_tree)):
            note += f" Tied nodes keep the order of the file (ties: {ties:,})."
        if missing:
            note += f" Nodes without a reward come last (such nodes: {missing:,})."
        return note

    def all_notes(self, over_tree: bool = False, ranked: bool = True) -> list[str]:
        """Return every note for the user. `ranked` says whether the rewards became ranks."""
        on_ranks = self.rank_note(over_tree) if ranked else ""
        return [note for note in (self.root_note, on_ranks, *self.notes) if note]

    @property
    def has_finite_rewards(self) -> bool:
        """Whether every node below the root has a finite reward."""
        return all(e.reward is not None and math.isfinite(e.reward) for e in self.edges[1:])

    def as_given(self) -> Tree:
        """Return the tree with its rewards as floats, which may tie.

        It needs `has_finite_rewards`. A root without a finite reward gets 0.
        """
        rewards = [float(edge.reward or 0) for edge in self.edges]
        return Tree(self.parents, np.nan_to_num(rewards, posinf=0, neginf=0))

    def raw(self, over_tree: bool = False) -> Tree:
        """Return the tree with its own rewards, and 0 for the root's.

        Refuse rewards that are missing, infinite or tied, which the paper's assumptions rule out.
        """
        seen: dict[tuple[Hashable, float], Edge] = {}
        for edge, rivals in zip(self.edges[1:], self._rivals(over_tree)[1:], strict=True):
            value = np.nan if edge.reward is None else float(edge.reward)
            if not np.isfinite(value):
                raise fault(edge, f"{edge.child!r} has no finite reward, which raw rewards need")
            if (other := seen.setdefault((rivals, value), edge)) is not edge:
                raise fault(edge, f"{edge.child!r} ties with {other.child!r}; raw rewards may not")
        return Tree(self.parents, [0, *(value for _, value in seen)])


def fault(edge: Edge, problem: str) -> InputError:
    """Return the error for a problem with an edge, with the edge's place in front if known."""
    return InputError(f"{edge.where}: {problem}" if edge.where else problem)


def assemble(listed: Iterable[Edge], notes: Iterable[str] = ()) -> NamedTree:
    """Return the one tree that the edges form, or raise an error that says why they do not.

    The root needs no edge of its own.
    """
    edges = list(islice(listed, MAX_NODES + 1))
    if not edges:
        raise InputError("there are no edges")
    # Some tools make the root its own parent.
    has_parent = {edge.child for edge in edges if edge.parent != edge.child}
    edges = [edge if edge.child in has_parent else edge._replace(parent=None) for edge in edges]
    into: dict[Hashable, Edge] = {}
    for edge in edges:
        if edge.parent == edge.child:
            raise fault(edge, f"{edge.child!r} is its own parent, which is a cycle")
        if (first := into.setdefault(edge.child, edge)) is not edge:
            raise fault(edge, _second_parent(edge, first, into))
    roots = [edge for edge in edges if edge.parent is None]
    # The parents that are nobody's child, each with the first edge that names it.
    implied = {
        e.parent: e for e in reversed(edges) if e.parent is not None and e.parent not in into
    }
    roots += [Edge(None, name, None, edge.where) for name, edge in reversed(implied.items())]
    if len(into) + len(implied) > MAX_NODES:
        raise InputError(TOO_MANY_NODES)
    if len(roots) > 1:
        raise fault(
            roots[1], f"two roots: {roots[1].child!r}, and {_cited(roots[0].child, roots[0])}"
        )
    _check_acyclic(into)
    return NamedTree([*roots, *(edge for edge in edges if edge.parent is not None)], list(notes))


def _cited(name: Hashable, edge: Edge) -> str:
    return f"{name!r} ({edge.where})" if edge.where else repr(name)


def _second_parent(edge: Edge, first: Edge, into: dict[Hashable, Edge]) -> str:
    """Return what is wrong with an edge whose child already has the edge `first` into it."""
    if first.parent == edge.parent:
        return f"the edge into {_cited(edge.child, first)} is listed again"
    ancestor = edge.parent
    for _ in into:
        if ancestor == edge.child:
            return f"the edge from {edge.parent!r} to {edge.child!r} closes a cycle"
        ancestor = into[ancestor].parent if ancestor in into else None
    if first.parent is None or edge.parent is None:
        return f"{_cited(edge.child, first)} is listed both as the root and as a child"
    return f"{edge.child!r} has two parents: {edge.parent!r}, and {_cited(first.parent, first)}"


def _check_acyclic(into: dict[Hashable, Edge]) -> None:
    """Refuse edges that form a cycle, and blame the one of them that is listed last."""
    # Climb from each node in turn. A climb that meets itself has gone round a cycle.
    climbed_from: dict[Hashable, int] = {}
    for start, node in enumerate(into):
        while node in into and node not in climbed_from:
            climbed_from[node] = start
            last = into[node]
            node = last.parent
        if climbed_from.get(node) == start:
            cycle = [into[node]]
            while cycle[-1] is not last:
                cycle.append(into[cycle[-1].parent])
            order = {name: place for place, name in enumerate(into)}
            closing = max(cycle, key=lambda edge: order[edge.child])
            raise fault(
                closing, f"the edge from {closing.parent!r} to {closing.child!r} closes a cycle"
            )


def stable_ids(names: list[str]) -> list[str]:
    """Return a distinct name for each node of a nested file.

    An unnamed node is called `#` and its place, and the repeats of a name end in `#2`, `#3` and so
    on.
    """
    taken = set(names)
    counts = Counter[str]()
    ids = []
    for place, name in enumerate(names, 1):
        counts[name] += 1
        if not name or counts[name] > 1:
            name = f"{name}#{counts[name] if name else place}"
            while name in taken:
                name += "'"
            taken.add(name)
        ids.append(name)
    return ids


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Raise the recursion limit for a parser, and refuse a tree that is still too deep.

    Python frames live on the heap, so this is safe.
    """
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 4 * MAX_NESTING)
    try:
        yield
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    finally:
        sys.setrecursionlimit(limit)


class Node(NamedTuple):
    """A node of a nested file, whose children are still in the file's own form."""

    name: str
    label: str
    fields: Mapping[Any, Any]  # among which the reward is
    children: Sequence[Any]


def unfold(root: Any, describe: Callable[[Any], Node], reward: str | None) -> NamedTree:
    """Return the tree below a nested root, with its nodes in preorder.

    `describe` turns a node in the file's own form into a `Node`. Nothing here is recursive.
    """
    nodes: list[Node] = []
    parents: list[int | None] = []
    waiting: list[tuple[Any, int | None, int]] = [(root, None, 0)]  # node, parent, depth
    while waiting:
        raw, parent, depth = waiting.pop()
        if len(nodes) == MAX_NODES or depth > MAX_NESTING:
            raise InputError(TOO_DEEP if depth > MAX_NESTING else TOO_MANY_NODES)
        nodes.append(describe(raw))
        parents.append(parent)
        waiting += [(child, len(nodes) - 1, depth + 1) for child in reversed(nodes[-1].children)]
    ids = stable_ids([node.name for node in nodes])
    below_root = by_field(node.fields for node in nodes[1:])
    chosen = reward_field(below_root, reward) if len(nodes) > 1 else None
    rewards = read_rewards(
        [
            (as_text(n.fields.get(chosen)), f"node {name!r}")
            for n, name in zip(nodes, ids, strict=True)
        ]
    )
    edges = (
        Edge(None if parent is None else ids[parent], name, value, label=node.label)
        for parent, name, value, node in zip(parents, ids, rewards, nodes, strict=True)
    )
    return assemble(edges, _naming_notes([node.name for node in nodes]))


def _naming_notes(names: list[str]) -> Iterator[str]:
    """Yield the notes on the names that `stable_ids` makes up."""
    unnamed = names.count("")
    if unnamed:
        yield f"Nodes without a name ({unnamed:,}) are called # and their place in the file."
    if repeats := len(names) - unnamed - len(set(names) - {""}):
        yield f"Names that repeat an earlier one ({repeats:,}) end in #2, #3 and so on."
