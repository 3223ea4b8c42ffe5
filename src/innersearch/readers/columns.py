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
    """The heading `outer.inner`, for a field of an object within a node.

    Such a field holds the rewards only if --reward names it.
    """


class Places(NamedTuple):
    """The indices of a table's columns of parents, children and labels."""

    parent: int
    child: int
    label: int | None


def plain(heading: object) -> str:
    """Return a heading's plain spelling: `Parent ID`, `# parents`, `parent (a)` give `parent`."""
    if isinstance(heading, InnerField):
        return str(heading)
    letters = re.sub(r"[(\[].*|[\W_]", "", str(heading)[:100].lower())
    return re.sub(r"(?<=..)(id|node|name|s)$", "", letters)


def find(role: str, headings: Sequence[object]) -> int | None:
    """Return the index of the heading that has a role, or None. Refuse two that are as good."""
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
    """Return the role that a heading names, such as "parent" or "reward", or None."""
    name = plain(heading)
    for role, groups in NAMES.items():
        if any(name in group.split() for group in groups):
            return role
    return None


def places(headings: Sequence[object], table: Sequence[Sequence[object]]) -> Places:
    """Find the columns of the parents, the children and the labels. `table` is [column, row]."""
    parent, child, label = (find(role, headings) for role in Places._fields)
    if parent is None or child is None:
        raise InputError(f"no columns parent and child (or source and target) in {list(headings)}")
    child = _linked_child(headings, table, parent, child)
    return Places(parent, child, _spare_name(headings, child) if label is None else label)


def _linked_child(
    headings: Sequence[object], table: Sequence[Sequence[object]], parent: int, child: int
) -> int:
    """Return the column of the children, where several headings could mean it.

    The preferred column `child` gives way if it holds none of the parents' names, and another does.
    """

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
    """Return the parents without a final `.0`, if only then are they among the children.

    A blank among the parents makes pandas write the others as 1.0, 2.0 and so on.
    """
    given = [parent for parent in parents if isinstance(parent, str) and parent]
    names = {child for child in children if isinstance(child, str)}
    if len(given) < len(parents) and all(
        parent not in names and parent.removesuffix(".0") in names for parent in given
    ):
        return [each.removesuffix(".0") if isinstance(each, str) else each for each in parents]
    return list(parents)


def _spare_name(headings: Sequence[object], child: int | None) -> int | None:
    """Return the index of a column `name` that is not the children's, or None.

    Where nodes are linked by an id, that column holds their labels.
    """
    names = (i for i, heading in enumerate(headings) if str(heading).strip().lower() == "name")
    return next((place for place in names if place != child), None)
