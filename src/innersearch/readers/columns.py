"""Which column, key or attribute holds what."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from innersearch.errors import InputError

# For each role, its names in groups. An earlier group wins, and a tie within one is refused.
NAMES = {
    "parent": ["parent", "source", "from src"],
    "child": ["child", "target", "to dst", "node id", "name"],
    "reward": ["reward", "score value weight", "size"],
    "label": ["label"],
}


class InnerField(str):
    """`outer.inner`: a field of an object within a node. Only --reward makes it the reward."""


class Places(NamedTuple):
    parent: int
    child: int
    label: int | None


def plain(heading: object) -> str:
    """`Parent ID`, `# parents` and `parent (text)` all mean `parent`."""
    if isinstance(heading, InnerField):
        return str(heading)
    letters = re.sub(r"[(\[].*|[\W_]", "", str(heading)[:100].lower())
    return re.sub(r"(?<=..)(id|node|name|s)$", "", letters)


def find(role: str, headings: Sequence[object]) -> int | None:
    for group in NAMES[role]:
        found = [place for place, each in enumerate(headings) if plain(each) in group.split()]
        exact = [place for place in found if str(headings[place]).strip().lower() in group.split()]
        found = exact or found
        if len(found) > 1:
            first, second = (str(headings[place]) for place in found[:2])
            raise InputError(
                f"both {first!r} and {second!r} could be the {role}; name just one {role!r}"
            )
        if found:
            return found[0]
    return None


def role_of(heading: object) -> str | None:
    name = plain(heading)
    return next((role for role, groups in NAMES.items() if name in " ".join(groups).split()), None)


def places(headings: Sequence[object], table: Sequence[Sequence[object]]) -> Places:
    """`table` is [column, row]."""
    parent, child, label = (find(role, headings) for role in Places._fields)
    if parent is None or child is None:
        raise InputError(f"no columns parent and child (or source and target) in {list(headings)}")
    child = _linked_child(headings, table, parent, child)
    return Places(parent, child, _spare_name(headings, child) if label is None else label)


def _linked_child(
    headings: Sequence[object], table: Sequence[Sequence[object]], parent: int, child: int
) -> int:
    """Where the preferred column would give several roots, another that names the parents."""

    def names(place: int) -> set[str]:
        return {
            str(cell).removesuffix(".0")
            for cell in table[place]
            if not isinstance(cell, list | dict)
        }

    rivals = [i for i, heading in enumerate(headings) if role_of(heading) == "child" and i != child]
    if not rivals:
        return child
    parents = names(parent)
    named = parents - {"", "None", "nan"}
    linked = [place for place in (child, *rivals) if named & names(place)]
    if linked and len(parents) > 1:
        return linked[0]
    # `target` and `to` pair with `source` and `from`. Beside `parent` they may be anything.
    spelt = list(map(plain, headings))
    if spelt[child] in ("target", "to") and spelt[parent] == "parent" and "id" in spelt:
        raise InputError(f"both {headings[child]!r} and 'id' could be the child; name one 'child'")
    return child


def as_whole_numbers(parents: Sequence[Any], children: Sequence[Any]) -> list[Any]:
    """A blank among the parents makes pandas write the others as 1.0, 2.0 and so on."""
    given = [parent for parent in parents if isinstance(parent, str) and parent]
    names = {child for child in children if isinstance(child, str)}
    if len(given) < len(parents) and all(
        parent not in names and parent.removesuffix(".0") in names for parent in given
    ):
        return [each.removesuffix(".0") if isinstance(each, str) else each for each in parents]
    return list(parents)


def _spare_name(headings: Sequence[object], child: int | None) -> int | None:
    """Where nodes are linked by an id, `name` holds what people read."""
    names = (i for i, heading in enumerate(headings) if str(heading).strip().lower() == "name")
    return next((place for place in names if place != child), None)
