"""One rule for JSON's variants: inner objects, a wrapper round the tree, and links both ways."""

from collections import defaultdict
from typing import Any

from innersearch.errors import InputError
from innersearch.readers import columns

CHILDREN = {"children", "_children"}  # d3 parks collapsed ones in the second
OWN_FIELDS = ("data", "attributes")  # as d3.hierarchy, graphology and react-d3-tree hold them


def flat(node: dict[str, Any]) -> dict[str, Any]:
    """A node, link or record, with the fields that lie one level down.

    Those under `OWN_FIELDS` count as its own, and so does any that is called `reward`. The others
    are called `outer.inner`.
    """
    fields, rewards = dict(node), {key: v for key, v in node.items() if _is_reward(key)}
    for outer, inner in node.items():
        if not isinstance(inner, dict) or outer.strip().lower() in CHILDREN:
            continue
        for key, value in inner.items():
            if _is_reward(key):
                rewards[f"{outer}.{key}"] = value
            if _is_reward(key) or outer.strip().lower() in OWN_FIELDS:
                if key.strip().lower() not in (each.strip().lower() for each in fields):
                    fields[key] = value
            else:
                fields[columns.InnerField(f"{outer}.{key}")] = value
    given = [(key, value) for key, value in rewards.items() if isinstance(value, str)]
    for key, value in given[1:]:
        if _as_number(value) != _as_number(given[0][1]):
            raise InputError(
                f"two rewards disagree: {given[0][0]!r} is {given[0][1]}, and {key!r} is {value}"
            )
    return fields


def _is_reward(key: str) -> bool:
    return key.strip().lower() == "reward"


def _as_number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def value_of(fields: dict[str, Any], names: set[str]) -> Any:
    return next((value for key, value in fields.items() if key.strip().lower() in names), None)


def is_table(content: Any) -> bool:
    """A list of records that name their parents, and that hold no nodes."""
    if not isinstance(content, list) or not all(isinstance(each, dict) for each in content):
        return False
    records = list(map(flat, content))
    for record in records:
        children = value_of(record, CHILDREN)
        if any(
            isinstance(each, dict)
            for each in (children if isinstance(children, list) else [children])
        ):
            return False
    return any(columns.role_of(key) == "parent" for key in {k for each in records for k in each})


def without_children(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Records may list their children too, if that says the same as their parents do."""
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
        name, listed = str(record.get(headings[child])), value_of(record, CHILDREN)
        if isinstance(listed, list) and (odd := set(map(str, listed)) ^ below[name] - {name}):
            if (first := min(odd)) in below[name]:
                raise InputError(f"{first!r} has the parent {name!r}, whose children leave it out")
            raise InputError(
                f"{name!r} lists the child {first!r}, which has another parent or no record"
            )
    return kept
