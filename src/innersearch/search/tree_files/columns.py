"""Which column, key or attribute holds what."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from innersearch.errors import InputError
from innersearch.search.tree_files.rewards import MISSING, as_text, read_rewards

# For each role, its names in groups. An earlier group wins, and a tie within one is refused.
NAMES = {
    "parent": ["parent", "source", "from src"],
    "child": ["child", "target", "to dst", "node id", "name"],
    "reward": ["reward", "score value weight", "size"],
    "label": ["label"],
}
# Numbers that libraries add to a tree, and that are no rewards.
STRUCTURAL = {"depth", "height", "level", "index", "x", "y", "x0", "x1", "y0", "y1"}


def plain(heading: object) -> str:
    """`Parent ID`, `# parents` and `parent (text)` all mean `parent`."""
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


def places(headings: Sequence[object], table: Sequence[Sequence[object]]) -> list[int | None]:
    """Where the parent, the child, the reward and the label are. `table` is [column, row]."""
    found = {role: find(role, headings) for role in NAMES if role != "reward"}
    if found["parent"] is not None and found["child"] is not None:
        found["child"] = _linked_child(headings, table, found["parent"], found["child"])
    if found["label"] is None:
        found["label"] = _spare_name(headings, found["child"])
    reward = found["reward"] = _reward_place(headings, table)
    # `size` is the last resort, so a misspelt reward beside it is still suspect.
    if reward is None or plain(headings[reward]) == "size":
        unused = set(range(len(headings))) - set(found.values())
        if 0 in unused and _counts_rows(table[0]):
            unused.remove(0)
        refuse_unnamed_rewards({headings[place]: table[place] for place in sorted(unused)})
    return [found[role] for role in NAMES]


def _linked_child(
    headings: Sequence[object], table: Sequence[Sequence[object]], parent: int, child: int
) -> int:
    """Where the preferred column would give several roots, another that names the parents."""

    def names(place: int) -> set[str]:
        return {as_text(cell).removesuffix(".0") for cell in table[place]}

    rivals = [i for i, heading in enumerate(headings) if role_of(heading) == "child" and i != child]
    if not rivals or len(parents := names(parent)) < 2:
        return child
    named = parents - {"", "None", "nan"}
    return next((place for place in (child, *rivals) if named & names(place)), child)


def child_notes(headings: Sequence[object], child: int | None) -> list[str]:
    """`target` and `to` pair with `source` and `from`. Beside `parent` they may be anything."""
    spelt = list(map(plain, headings))
    if child is not None and spelt[child] in ("target", "to") and {"parent", "id"} <= set(spelt):
        return [f"The children were read from {headings[child]!r}, and not from the ids."]
    return []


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


def _reward_place(headings: Sequence[object], table: Sequence[Sequence[object]]) -> int | None:
    """A column with values goes before an empty one, whatever their names."""
    filled = [
        heading if role_of(heading) == "reward" and _has_values(cells) else ""
        for heading, cells in zip(headings, table, strict=True)
    ]
    return find("reward", filled if any(filled) else headings)


def _has_values(cells: Sequence[object]) -> bool:
    return any(as_text(cell).strip().lower() not in MISSING for cell in cells)


def _counts_rows(cells: Sequence[object]) -> bool:
    written = [str(cell) for cell in cells]
    return any(written == [str(first + n) for n in range(len(cells))] for first in (0, 1))


def unnamed_rewards(unused: Mapping[Any, Sequence[object]]) -> str | None:
    """Rewards may be absent, but other numbers are more likely to be them, misnamed."""
    for heading, cells in unused.items():
        try:
            values = read_rewards([(as_text(cell), "") for cell in cells])
        except InputError:
            continue
        if plain(heading) not in STRUCTURAL and any(value is not None for value in values):
            return (
                f"nothing is called reward, score, value or weight, but {heading!r} holds numbers"
            )
    return None


def refuse_unnamed_rewards(unused: Mapping[Any, Sequence[object]]) -> None:
    if doubt := unnamed_rewards(unused):
        raise InputError(f"{doubt}; rename it or remove it")
