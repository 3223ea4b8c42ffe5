"""Which column, key or attribute holds what."""

import re
from collections.abc import Sequence

from innersearch.errors import InputError

# For each role, its names in groups. An earlier group wins, and a tie within one is refused.
NAMES = {
    "parent": ["parent", "source", "from src"],
    "child": ["child", "target", "to dst", "node id", "name"],
    "reward": ["reward", "score value weight"],
    "label": ["label"],
}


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
