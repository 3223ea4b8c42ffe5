"""Trees from Python: edges, a DataFrame or a networkx graph. Their nodes stay the same objects."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import islice, product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from innersearch.errors import InputError, shown
from innersearch.readers import columns
from innersearch.readers.named import Edge, NamedTree, assemble
from innersearch.readers.rewards import (
    EDGE_LABEL,
    NO_REWARDS,
    Fields,
    as_text,
    by_field,
    is_reward_name,
    read_rewards,
    refuse_disagreement,
    reward_field,
)
from innersearch.trees.codes import MAX_NODES


class Link(NamedTuple):
    """An edge of a graph, with its attributes."""

    source: Any
    target: Any
    fields: Mapping[Any, Any]


def from_rows(source: Iterable[Any], reward: str | None) -> NamedTree:
    """Return the tree of an iterable of edges.

    They may be plain tuples, records, a DataFrame's rows, or as networkx lists them with data.
    """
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
        return _with_fields([Link(*row) for row in rows], reward)
    if reward not in (None, NO_REWARDS):
        raise InputError("reward= names a field, but these edges have their reward in third place")
    if all(map(_is_row_of_a_frame, rows)):
        rows = [[_from_cell(cell) for cell in row] for row in rows]
    return from_edges(rows, with_rewards=reward is None)


def _is_row_of_a_frame(row: Any) -> bool:
    """Return whether a row is as a DataFrame's `values` or `itertuples` gives it."""
    return type(row).__name__ == "Pandas" or (isinstance(row, np.ndarray) and row.ndim == 1)


def _from_cell(cell: Any) -> Any:
    """Return a table's cell, or None for an empty text.

    Outside a table an empty text is a name, such as a trie's root.
    """
    return None if isinstance(cell, str) and not cell else cell


def from_edges(edges: Iterable[Any], unit: str = "edge", with_rewards: bool = True) -> NamedTree:
    """Return the tree of edges (parent, child), to which a reward and a label may be added.

    `unit` is what a message calls one of them.
    """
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
    rewards = read_rewards(
        [(as_text(reward) if with_rewards else "", where) for where, _, _, reward, _ in rows]
    )
    listed = (
        Edge(parent, child, reward, where, "" if label is None else str(label))
        for (where, parent, child, _, label), reward in zip(rows, rewards, strict=True)
    )
    return assemble(listed)


def _is_blank(cell: Any) -> bool:
    """Return whether a cell is one of the missing values of pandas and NumPy."""
    return type(cell).__name__ in ("NAType", "NaTType") or (isinstance(cell, Real) and cell != cell)


def _is_hashable(names: list[Any]) -> bool:
    try:
        hash(tuple(names))
    except TypeError:
        return False
    return True


def from_frame(frame: Any, reward: str | None) -> NamedTree:
    """Return the tree of a DataFrame that has a row for each edge."""
    rows = frame.astype(object).itertuples(index=False, name=None)
    return from_table(list(frame.columns), list(islice(rows, MAX_NODES + 1)), reward)


def from_records(records: Sequence[Mapping[Any, Any]], reward: str | None) -> NamedTree:
    """Return the tree of mappings, one for each edge, which may differ in their keys."""
    keys = dict.fromkeys(key for record in records for key in record)
    headings = [key for key in keys if columns.role_of(key) in columns.Places._fields]
    rows = [[record.get(key) for key in headings] for record in records]
    return from_table(headings, rows, reward, records)


def from_table(
    headings: Sequence[Any],
    rows: Sequence[Any],
    reward: str | None,
    records: Sequence[Mapping[Any, Any]] | None = None,
) -> NamedTree:
    """Return the tree of a table that has a row for each edge.

    If `records` are given, the rewards come from those, which may each have other fields.
    """
    table = [[_from_cell(row[place]) for row in rows] for place in range(len(headings))]
    places = columns.places(headings, table)
    rewards = rewards_in_table(headings, table, places, reward, records)
    children = table[places.child]
    parents = columns.as_whole_numbers(table[places.parent], children)
    labels = [None] * len(rows) if places.label is None else table[places.label]
    edges = zip(parents, children, rewards, labels, strict=True)
    tree = from_edges(edges, "record" if records else "row")
    if tree.name(1) == "#":  # as jsTree writes it
        tree.root_note = "'#' is read as a node, the root; null means no parent."
    return tree


def rewards_in_table(
    headings: Sequence[Any],
    table: Sequence[Sequence[Any]],
    places: columns.Places,
    reward: str | None,
    records: Sequence[Mapping[Any, Any]] | None = None,
) -> list[Any]:
    """Return each row's cell in the field of the rewards, or None. `table` is [column, row]."""
    fields = dict(by_field(records) if records else _columns_by_heading(headings, table, reward))
    for place in (places.parent, places.child):
        fields.pop(headings[place], None)
    cells_of = fields.get(reward_field(fields, reward), {})
    return [cells_of.get(row) for row in range(len(table[0]))]


def _columns_by_heading(
    headings: Sequence[Any], table: Sequence[Sequence[Any]], reward: str | None
) -> Fields:
    """Return a table's columns as fields, with a repeated heading made unique.

    A first column that only counts the rows is left out, unless the user named a field.
    """
    fields: dict[Any, dict[int, Any]] = {}
    for place, (heading, cells) in enumerate(zip(headings, table, strict=True)):
        is_index = place == 0 and not is_reward_name(heading) and _counts_rows(cells)
        if reward or not is_index:
            unique = f"{heading} (column {place + 1})" if heading in fields else heading
            fields[unique] = dict(enumerate(cells))
    return fields


def _counts_rows(cells: Sequence[object]) -> bool:
    """Return whether the cells count up from 0 or from 1."""
    written = [str(cell) for cell in cells]
    return any(written == [str(first + n) for n in range(len(cells))] for first in (0, 1))


def from_graph(graph: Any, reward: str | None) -> NamedTree:
    """Return the tree of a networkx graph."""
    links = [Link(*edge) for edge in graph.edges(data=True)]
    return from_links(dict(graph.nodes), links, graph.is_directed(), reward)


def from_links(
    nodes: Mapping[Any, Mapping[Any, Any]], links: list[Link], is_directed: bool, reward: str | None
) -> NamedTree:
    """Return the tree of a graph's nodes, with their fields, and its links.

    A field of an edge counts as one of its child, and may be called `edge.NAME`. The root of an
    undirected graph is its first node.
    """
    if not nodes:
        raise InputError("the graph has no nodes")
    first = next(iter(nodes))
    linked = {end for link in links for end in (link.source, link.target)}
    if len(nodes) > 1 and (lone := [node for node in nodes if node not in linked]):
        raise InputError(f"the node {lone[0]!r} has no edge, so there are two roots")
    if not is_directed:
        links = _away_from(first, links)
    children = {link.target for link in links}
    links = links + [Link(None, node, {}) for node in nodes if node not in children]

    joined = []
    for parent, child, of_edge in links:
        unlabelled = {key: cell for key, cell in of_edge.items() if key != "label"}
        qualified = _within("edge", of_edge) | _within("node", nodes[child])
        joined.append(Link(parent, child, {**nodes[child], **unlabelled, **qualified}))
    if reward is None:
        _refuse_rewards_on_both([link.fields for link in joined if link.source is not None])
    elif reward == "label" and any("label" in link.fields for link in links):
        reward = EDGE_LABEL
    tree = _with_fields(joined, reward)
    if not is_directed:
        tree.root_note = (
            f"The graph is undirected, so its first node, {first!r}, is taken as the root."
        )
    return tree


def _within(outer: str, fields: Mapping[Any, Any]) -> dict[str, Any]:
    """Return the fields under the headings `outer.NAME`."""
    return {columns.InnerField(f"{outer}.{key}"): cell for key, cell in fields.items()}


def _refuse_rewards_on_both(rows: list[Mapping[Any, Any]]) -> None:
    """Raise an error if edges and nodes both have rewards, under any names, that disagree.

    A node's size does not count as a reward here.
    """
    fields = by_field(rows)
    named = [key for key in fields if isinstance(key, columns.InnerField) and is_reward_name(key)]
    of_edges = [key for key in named if key.startswith("edge.")]
    of_nodes = [key for key in named if key.startswith("node.") and key != "node.size"]
    for first, second in product(of_edges, of_nodes):
        refuse_disagreement(fields, first, second)


def _with_fields(links: list[Link], reward: str | None) -> NamedTree:
    """Return the tree of directed links whose fields hold the rewards and the labels."""
    below_root = (link.fields for link in links if link.source is not None)
    chosen = reward_field(by_field(below_root), reward)

    def label(fields: Mapping[Any, Any]) -> Any:
        place = columns.find("label", list(fields))
        return None if place is None else list(fields.values())[place]

    return from_edges(
        (parent, child, fields.get(chosen), label(fields)) for parent, child, fields in links
    )


def _away_from(root: Hashable, links: list[Link]) -> list[Link]:
    """Return undirected links in their order, each turned to point away from the root.

    One that closes a cycle gives its end a second parent, for which the tree is then refused.
    """
    neighbours = defaultdict(list)
    for one, other, _ in links:
        neighbours[one].append(other)
        neighbours[other].append(one)
    order = [root]  # breadth first
    place = {root: 0}
    for node in order:
        for other in neighbours[node]:
            if other not in place:
                place[other] = len(order)
                order.append(other)
    turned = []
    for one, other, fields in links:
        is_backwards = place.get(other, 0) < place.get(one, 0)
        turned.append(Link(other, one, fields) if is_backwards else Link(one, other, fields))
    return turned
