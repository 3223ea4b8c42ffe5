"""One rule for JSON's variants: inner objects, a wrapper round the tree, and links both ways."""

import re
from collections import defaultdict
from collections.abc import Container
from typing import Any

from innersearch.errors import InputError
from innersearch.readers import columns

CHILDREN = {"children", "_children"}  # d3 parks collapsed ones in the second
LIKE_CHILDREN = r"(?i)child(?!.*(count|num))|^(kids|left|right|branches|subtrees|successors)$"
OWN_FIELDS = ("data", "attributes")  # as d3.hierarchy, graphology and react-d3-tree hold them


def flat(node: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a node, link or record, and those one level down as `outer.inner`.

    An inner field also counts as the node's own if it lies under one of `OWN_FIELDS`, or is called
    `reward`.
    """
    fields = dict(node)
    taken = {key.strip().lower() for key in node}
    for outer, inner in node.items():
        if not isinstance(inner, dict) or outer.strip().lower() in CHILDREN:
            continue
        for key, value in inner.items():
            fields[columns.InnerField(f"{outer}.{key}")] = value
            spelt = key.strip().lower()
            if spelt not in taken and (spelt == "reward" or outer.strip().lower() in OWN_FIELDS):
                fields[key] = value
                taken.add(spelt)
    return fields


def refuse_hidden_nodes(fields: dict[str, Any], read: Container[str] = ()) -> None:
    """Raise an error if a key that is not in `read` seems to hold nodes.

    The tree would silently lack them.
    """
    for key, value in fields.items():
        is_read = key.rpartition(".")[2].strip().lower() in read or key.lower() in OWN_FIELDS
        if value and isinstance(value, list | dict) and not is_read and _holds_nodes(key, value):
            raise InputError(
                f"{key!r} seems to hold nodes, which the tree would lack; call that key 'children' "
                "in a nested file, or remove it"
            )


def _holds_nodes(key: str, value: list[Any] | dict[str, Any]) -> bool:
    """Return whether a field seems to hold nodes, by its key or by the keys within it."""
    if re.search(LIKE_CHILDREN, key.rpartition(".")[2]):
        return True
    if isinstance(value, dict):
        return value_of(value, CHILDREN) is not None
    objects = (each for each in value if isinstance(each, dict))
    return any(value_of(each, {"name", "id", *CHILDREN}) is not None for each in objects)


def children_of(fields: dict[str, Any]) -> list[Any]:
    """Return a node's children under all the keys for them. One may stand without a list."""
    held = [value for key, value in fields.items() if key.strip().lower() in CHILDREN and value]
    return [child for value in held for child in (value if isinstance(value, list) else [value])]


def value_of(fields: dict[str, Any], names: set[str]) -> Any:
    """Return the value of the first key that is one of the names, in any case, or None."""
    return next((value for key, value in fields.items() if key.strip().lower() in names), None)


def is_table(content: Any) -> bool:
    """Return whether the content is a list of records that name parents and hold no nodes."""
    if not isinstance(content, list) or not all(isinstance(each, dict) for each in content):
        return False
    records = list(map(flat, content))
    if any(isinstance(child, dict) for record in records for child in children_of(record)):
        return False
    return any(columns.role_of(key) == "parent" for key in {k for each in records for k in each})


def without_children(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the records without their lists of children.

    Refuse a list that disagrees with the parents that the records name.
    """
    kept = [
        {k: v for k, v in each.items() if k.strip().lower() not in CHILDREN} for each in records
    ]
    headings = list(dict.fromkeys(key for record in kept for key in record))
    parent, child = (columns.find(role, headings) for role in ("parent", "child"))
    if parent is None or child is None:
        return kept
    below = defaultdict(set)
    for record in records:
        below[str(record.get(headings[parent]))].add(str(record.get(headings[child])))
    for record in records:
        refuse_hidden_nodes(record, CHILDREN)
        name = str(record.get(headings[child]))
        listed = set(map(str, children_of(record)))
        lists_them = listed or isinstance(value_of(record, CHILDREN), list)
        actual = below[name] - {name}  # a root may be its own parent
        if lists_them and listed != actual:
            first = min(listed ^ actual)
            if first in below[name]:
                raise InputError(f"{first!r} has the parent {name!r}, whose children leave it out")
            raise InputError(
                f"{name!r} lists the child {first!r}, which has another parent or no record"
            )
    return kept
