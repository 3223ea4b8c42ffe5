"""Trees from Python: edges, a DataFrame or a networkx graph. Their nodes stay the same objects."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from innersearch.errors import InputError, shown
from innersearch.readers import columns
from innersearch.readers.named import Edge, NamedTree, assemble
from innersearch.readers.rewards import as_text, read_rewards
from innersearch.trees.codes import MAX_NODES


def from_rows(source: Iterable[Any], reward: str | None) -> NamedTree:
    """Edges as plain tuples, as a DataFrame's rows, or as networkx lists them with data."""
    rows = list(islice(source, MAX_NODES + 1))
    if rows and all(isinstance(row, Mapping) for row in rows):
        return from_records(rows, reward)
    fields = getattr(rows[0], "_fields", ()) if rows else ()
    roles = [columns.role_of(field) for field in fields]
    is_in_order = all(
        role in (None, wanted) for role, wanted in zip(roles, columns.NAMES, strict=False)
    )
    needs_names = reward is not None or len(roles) > len(columns.NAMES) or not is_in_order
    if {"parent", "child"} <= set(roles) and needs_names:
        return from_table(fields, rows, reward)
    if rows and all(
        isinstance(row, tuple) and len(row) == 3 and isinstance(row[2], Mapping) for row in rows
    ):
        return _with_attributes([(parent, child, [data]) for parent, child, data in rows], reward)
    if reward is not None:
        raise InputError("reward= names a field, but these edges have their reward in third place")
    if all(map(_is_row_of_a_frame, rows)):
        return from_edges([_from_cell(cell) for cell in row] for row in rows)
    return from_edges(rows)


def _is_row_of_a_frame(row: Any) -> bool:
    """As `values` and `itertuples` give it."""
    return type(row).__name__ == "Pandas" or (isinstance(row, np.ndarray) and row.ndim == 1)


def _from_cell(cell: Any) -> Any:
    """In a table an empty text is a blank. Elsewhere it is a name, such as a trie's root."""
    return None if isinstance(cell, str) and not cell else cell


def from_edges(edges: Iterable[Any], unit: str = "edge") -> NamedTree:
    """Each is (parent, child), (parent, child, reward) or that with a label."""
    rows: list[tuple[Any, ...]] = []
    for number, edge in enumerate(islice(edges, MAX_NODES + 1), 1):
        is_row = isinstance(edge, Iterable) and not isinstance(edge, str | bytes | Mapping)
        cells = [None if _is_blank(cell) else cell for cell in islice(edge, 5)] if is_row else []
        if not 2 <= len(cells) <= 4 or cells[1] is None or not _is_hashable(cells[:2]):
            raise InputError(
                f"{unit} {number}: expected (parent, child, reward), not {shown(edge)}"
            )
        absent = [None] * (4 - len(cells))
        rows.append((f"{unit} {number}", *cells, *absent))
    rewards = read_rewards([(as_text(reward), where) for where, _, _, reward, _ in rows])
    listed = (
        Edge(parent, child, reward, where, "" if label is None else str(label))
        for (where, parent, child, _, label), reward in zip(rows, rewards, strict=True)
    )
    return assemble(listed)


def _is_blank(cell: Any) -> bool:
    """pandas and NumPy have several kinds of missing value."""
    return type(cell).__name__ in ("NAType", "NaTType") or (isinstance(cell, Real) and cell != cell)


def _is_hashable(names: list[Any]) -> bool:
    try:
        hash(tuple(names))
    except TypeError:
        return False
    return True


def from_frame(frame: Any, reward: str | None) -> NamedTree:
    rows = frame.astype(object).itertuples(index=False, name=None)
    return from_table(list(frame.columns), list(islice(rows, MAX_NODES + 1)), reward)


def from_records(records: Sequence[Mapping[Any, Any]], reward: str | None) -> NamedTree:
    headings = list(dict.fromkeys(key for record in records for key in record))
    rows = [[record.get(key) for key in headings] for record in records]
    return from_table(headings, rows, reward, "record")


def from_table(
    headings: Sequence[Any], rows: Sequence[Any], reward: str | None, unit: str = "row"
) -> NamedTree:
    if columns.find("parent", headings) is None or columns.find("child", headings) is None:
        raise InputError(f"no columns parent and child (or source and target) in {list(headings)}")
    table = [[_from_cell(row[place]) for row in rows] for place in range(len(headings))]
    places = columns.places(headings, table, reward)
    parents, children, rewards, labels = (
        [None] * len(rows) if place is None else table[place] for place in places
    )
    parents = columns.as_whole_numbers(parents, children)
    tree = from_edges(zip(parents, children, rewards, labels, strict=True), unit)
    tree.notes += columns.child_notes(headings, places[1])
    if places[2] is None:
        inner = (
            pair
            for pair in zip(headings, table, strict=True)
            if isinstance(pair[0], columns.InnerField)
        )
        tree.notes += columns.doubts(dict(inner))
    if tree.name(1) == "#":  # as jsTree writes it
        tree.root_note = "'#' is read as a node, the root; null means no parent."
    return tree


def from_graph(graph: Any, reward: str | None, refuses: bool = True) -> NamedTree:
    """A reward is an attribute of the edge, or else of its child.

    Without one, other numbers get a refusal, or else a note.
    """
    if not len(graph):
        raise InputError("the graph has no nodes")
    first = next(iter(graph))
    edges = list(graph.edges(data=True) if graph.is_directed() else _away_from(first, graph))
    if len(graph) > 1 and (lone := [node for node, degree in graph.degree if not degree]):
        raise InputError(f"the node {lone[0]!r} has no edge, so there are two roots")
    children = {child for _, child, _ in edges}
    edges += [(None, node, {}) for node in graph if node not in children]
    tree = _with_attributes(
        [(u, v, [data, graph.nodes[v]]) for u, v, data in edges], reward, refuses
    )
    if not graph.is_directed():
        tree.root_note = (
            f"The graph is undirected, so its first node, {first!r}, is taken as the root."
        )
    return tree


def _with_attributes(
    edges: list[tuple[Any, Any, list[Mapping[Any, Any]]]], reward: str | None, refuses: bool = True
) -> NamedTree:
    """An edge's reward and label come from the first of its mappings that has one."""
    fields = defaultdict(list)
    for key, value in (item for *_, held in edges for each in held for item in each.items()):
        fields[key].append(value)
    chosen = {} if reward is None else {"reward": columns.chosen_field(reward, fields)}

    def attribute(role: str, holders: list[Mapping[Any, Any]]) -> Any:
        for holder in holders:
            if role in chosen:
                if chosen[role] in holder:
                    return holder[chosen[role]]
            elif (place := columns.find(role, list(holder))) is not None:
                return list(holder.values())[place]
        return None

    rows = [(u, v, attribute("reward", held), attribute("label", held)) for u, v, held in edges]
    doubts = []
    if all(value is None for _, _, value, _ in rows):
        unused = {key: cells for key, cells in fields.items() if columns.role_of(key) is None}
        if refuses:
            columns.refuse_unnamed_rewards(unused)
        doubts = columns.doubts(unused)
    tree = from_edges(rows)
    tree.notes += doubts
    if any(sum(attribute("reward", [each]) is not None for each in held) > 1 for *_, held in edges):
        tree.notes.append("Both edges and nodes have rewards, and an edge's own was used.")
    return tree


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
