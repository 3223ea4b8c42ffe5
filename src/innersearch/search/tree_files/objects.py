"""Trees from Python: edges, a DataFrame or a networkx graph. Their nodes stay the same objects."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any

from innersearch.errors import InputError
from innersearch.search.codes import MAX_NODES
from innersearch.search.tree_files import columns
from innersearch.search.tree_files.named import Edge, NamedTree, assemble
from innersearch.search.tree_files.rewards import read_rewards


def from_edges(edges: Iterable[Any], unit: str = "edge", notes: Iterable[str] = ()) -> NamedTree:
    """Each is (parent, child), (parent, child, reward) or that with a label."""
    rows: list[tuple[Any, ...]] = []
    for number, edge in enumerate(islice(edges, MAX_NODES + 1), 1):
        is_row = isinstance(edge, Iterable) and not isinstance(edge, str | Mapping)
        cells = list(edge) if is_row else []
        hashable = all(isinstance(cell, Hashable) for cell in cells)
        if not 2 <= len(cells) <= 4 or cells[1] is None or not hashable:
            raise InputError(f"{unit} {number}: expected (parent, child, reward), not {edge!r}")
        absent = [None] * (4 - len(cells))
        rows.append((f"{unit} {number}", *cells, *absent))
    rewards = read_rewards([(_text(reward), where) for where, _, _, reward, _ in rows])
    listed = (
        Edge(parent, child, reward, where, "" if label is None else str(label))
        for (where, parent, child, _, label), reward in zip(rows, rewards, strict=True)
    )
    return assemble(listed, notes)


def _text(reward: Any) -> str:
    """Fractions and tensors do not print as plain numbers."""
    if isinstance(reward, str | int | Decimal):
        return str(reward)
    try:
        return str(float(reward))
    except (TypeError, ValueError):
        return str(reward)


def from_frame(frame: Any) -> NamedTree:
    places = {role: columns.find(role, list(frame.columns)) for role in columns.NAMES}
    if places["parent"] is None or places["child"] is None:
        raise InputError(
            f"no columns parent and child (or source and target) in {list(frame.columns)}"
        )
    rows = (
        frame.astype(object)
        .where(frame.notna() & (frame.astype(object) != ""), None)
        .itertuples(index=False, name=None)
    )
    return from_edges(
        ([None if i is None else row[i] for i in places.values()] for row in rows), "row"
    )


def from_graph(graph: Any) -> NamedTree:
    """A reward is an attribute of the edge, or else of its child."""
    if not len(graph):
        raise InputError("the graph has no nodes")
    first, notes = next(iter(graph)), []
    if graph.is_directed():
        edges = list(graph.edges(data=True))
    else:
        edges = list(_away_from(first, graph))
        notes.append(
            f"The graph is undirected, so its first node, {first!r}, is taken as the root."
        )
    children = {child for _, child, _ in edges}
    edges += [(None, node, {}) for node in graph if node not in children]

    def attribute(role: str, *holders: Mapping[Any, Any]) -> Any:
        for holder in holders:
            if (place := columns.find(role, list(holder))) is not None:
                return list(holder.values())[place]
        return None

    rows = (
        (
            parent,
            child,
            *(attribute(role, data, graph.nodes[child]) for role in ("reward", "label")),
        )
        for parent, child, data in edges
    )
    return from_edges(rows, notes=notes)


def _away_from(root: Hashable, graph: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each edge once. One that closes a cycle gives its end a second parent."""
    order, done, seen = [root], set(), {root}
    for node in order:
        for _, other, data in graph.edges(node, data=True):
            if other not in done:
                yield node, other, data
                if other not in seen:
                    seen.add(other)
                    order.append(other)
        done.add(node)
