"""Which column, key or attribute holds what."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from innersearch.errors import InputError
from innersearch.readers.rewards import MISSING, as_text, read_rewards

# For each role, its names in groups. An earlier group wins, and a tie within one is refused.
NAMES = {
    "parent": ["parent", "source", "from src"],
    "child": ["child", "target", "to dst", "node id", "name"],
    "reward": ["reward", "score value weight", "size"],
    "label": ["label"],
}
# Numbers that libraries add to a tree, and that are no rewards.
STRUCTURAL = {"depth", "height", "level", "index", "x", "y", "x0", "x1", "y0", "y1"}
MOST_LISTED = 12  # fields, in a message


class InnerField(str):
    """`outer.inner`: a field of an object within a node. Only --reward makes it the reward."""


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


def places(
    headings: Sequence[object], table: Sequence[Sequence[object]], reward_name: str | None
) -> list[int | None]:
    """Where the parent, the child, the reward and the label are. `table` is [column, row]."""
    found = {role: find(role, headings) for role in NAMES if role != "reward"}
    if found["parent"] is not None and found["child"] is not None:
        found["child"] = _linked_child(headings, table, found["parent"], found["child"])
    if found["label"] is None:
        found["label"] = _spare_name(headings, found["child"])
    if reward_name is not None:
        fields = {
            h: table[i]
            for i, h in enumerate(headings)
            if i not in (found["parent"], found["child"])
        }
        found["reward"] = list(headings).index(chosen_field(reward_name, fields))
        return [found[role] for role in NAMES]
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


def numeric_fields(fields: Mapping[Any, Sequence[object]]) -> list[Any]:
    found = []
    for heading, cells in fields.items():
        with suppress(InputError):
            if any(each is not None for each in read_rewards([(as_text(c), "") for c in cells])):
                found.append(heading)
    return found


def _holding_numbers(headings: list[Any]) -> str:
    listed = ", ".join(map(repr, headings[:MOST_LISTED]))
    more = f" and {len(headings) - MOST_LISTED:,} more" if len(headings) > MOST_LISTED else ""
    return f"{listed or 'no field'}{more} {'hold' if len(headings) > 1 else 'holds'} numbers"


def chosen_field(name: str, fields: Mapping[Any, Sequence[object]]) -> Any:
    """The one that `--reward` names: exactly, or in another case, or without its outer object."""
    spellings: list[Callable[[str], str]] = [
        str,
        lambda text: text.strip().lower(),
        lambda text: text.rpartition(".")[2].strip().lower(),
    ]
    for spelt in spellings:
        wanted = name if spelt is str else name.strip().lower()
        found = [heading for heading in fields if spelt(str(heading)) == wanted]
        if len(found) > 1:
            raise InputError(
                f"--reward {name} could be {found[0]!r} or {found[1]!r}; name just one"
            )
        if found and not _has_values(fields[found[0]]):
            raise InputError(f"--reward {name}: the field {found[0]!r} is blank throughout")
        if found:
            return found[0]
    numeric = _holding_numbers(numeric_fields(fields))
    raise InputError(f"--reward {name}: there is no such field; {numeric}")


def unnamed_rewards(unused: Mapping[Any, Sequence[object]]) -> str | None:
    """Rewards may be absent, but other numbers are more likely to be them, misnamed."""
    numeric = numeric_fields(unused)
    if suspects := [key for key in numeric if plain(str(key).split(".")[-1]) not in STRUCTURAL]:
        return (
            f"nothing is called reward, score, value or weight, but {_holding_numbers(suspects)}; "
            "name the rewards with --reward NAME, or reward= in Python"
        )
    return None


def refuse_unnamed_rewards(unused: Mapping[Any, Sequence[object]]) -> None:
    if doubt := unnamed_rewards({k: v for k, v in unused.items() if not isinstance(k, InnerField)}):
        raise InputError(f"{doubt}, or remove those numbers")


def doubts(unused: Mapping[Any, Sequence[object]]) -> list[str]:
    """The same as a note, where such numbers are too common to refuse."""
    return [f"Warning: {doubt}."] if (doubt := unnamed_rewards(unused)) else []
