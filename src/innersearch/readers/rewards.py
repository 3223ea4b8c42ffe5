"""Which field holds the rewards, by one rule for every format, and how people write them.

Rewards stay decimal, so that no two round to the same float.
"""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal, DecimalException
from typing import Any

from innersearch.errors import InputError
from innersearch.readers.columns import NAMES, InnerField, plain

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—"}
# Typographic minus signs become `-`. Special spaces and apostrophes between digits become spaces.
_SIGNS = str.maketrans("−–\u00a0\u202f\u2009’'", "--     ")
NO_REWARDS = "none"  # as the name of the field, it asks for the order of the file
EDGE_LABEL = InnerField("edge.label")
# Numbers that libraries add to a tree, and that are no rewards.
STRUCTURAL = {"depth", "height", "level", "index", "x", "y", "x0", "x1", "y0", "y1"}
# Fields that name a node, and so are no rewards even if they hold numbers.
IDENTIFYING = {"child", "id", "key", "label", "name", "node", "parent"}
MOST_LISTED = 12  # fields, in a message

Fields = Mapping[Any, Mapping[int, Any]]  # by its heading, a field's cell in each row that has it


def by_field(rows: Iterable[Mapping[Any, Any]]) -> Fields:
    """Return the cells of some records by their heading, and then by the index of their row."""
    fields: dict[Any, dict[int, Any]] = defaultdict(dict)
    for index, row in enumerate(rows):
        for heading, cell in row.items():
            fields[heading][index] = cell
    return fields


def reward_field(fields: Fields, name: str | None) -> Any:
    """Return the heading of the field that holds the rewards, or None if there are none.

    `name` is the field that the user asked for. Without it, fields that allow two readings are
    refused.
    """
    if name is not None:
        return None if name.strip().lower() == NO_REWARDS else _named_field(fields, name)
    filled = {heading: cells for heading, cells in fields.items() if _given(cells)}
    candidates = [heading for heading in filled if _rank(heading) is not None]
    own = [heading for heading in candidates if not isinstance(heading, InnerField)]
    # The best name wins, and among equal ones the fullest field.
    chosen = min(own, key=lambda each: (_rank(each), -len(_given(filled[each]))), default=None)
    if chosen is None or plain(chosen) == "size":  # a size is the last resort
        _refuse_other_numbers(filled, chosen)
    if chosen is None:
        return None
    if any(isinstance(cell, list | dict) for cell in filled[chosen].values()):
        raise InputError(f"{chosen!r} holds a list or an object; {_advice(f'{chosen}.NAME')}")
    for other, cells in filled.items():
        if other in candidates and _rank(other) > _rank(chosen):
            # A lesser name counts only where it takes the place of the chosen one.
            cells = {row: cell for row, cell in cells.items() if row not in filled[chosen]}
        if other in candidates or (_rank(chosen) and _is_misspelt(other)):
            refuse_disagreement({**fields, other: cells}, chosen, other)
    return chosen


def refuse_disagreement(fields: Fields, first: Any, second: Any) -> None:
    """Raise an error if the second field has a value that the first lacks or contradicts."""
    known = _given(fields[first])
    for row, text in _given(fields[second]).items():
        if row not in known or as_number(text) != as_number(known[row]):
            raise InputError(
                f"both {first!r} and {second!r} could be the reward; {_advice(str(second))}"
            )


def is_reward_name(heading: object) -> bool:
    return _rank(heading) is not None


def _rank(heading: object) -> Any:
    """Return the place of a heading's group among the names of rewards, or None. 0 is best."""
    groups = enumerate(NAMES["reward"])
    return next((rank for rank, group in groups if _last_name(heading) in group.split()), None)


def _last_name(heading: object) -> str:
    """Return the plain spelling of a heading, without any outer object's name."""
    return plain(heading.rpartition(".")[2] if isinstance(heading, InnerField) else heading)


def _is_misspelt(heading: object) -> bool:
    """Return whether a heading is spelt nearly like `reward`."""
    return bool(difflib.get_close_matches(_last_name(heading), ["reward"], cutoff=0.8))


def _given(cells: Mapping[int, Any]) -> dict[int, str]:
    """Return the text of each cell that is not missing, by its row."""
    texts = {row: as_text(cell) for row, cell in cells.items()}
    return {row: text for row, text in texts.items() if text.strip().lower() not in MISSING}


def _numeric(fields: Fields) -> list[Any]:
    """Return the headings of the fields that hold numbers and nothing else."""
    found = []
    for heading, cells in fields.items():
        texts = _given(cells).values()
        if texts and not any(isinstance(as_number(text), str) for text in texts):
            found.append(heading)
    return _without_copies(found)


def _without_copies(headings: list[Any]) -> list[Any]:
    """Return the headings without any, such as `data.Q`, that is also there as `Q`."""
    names = set(map(str, headings))
    return [
        heading
        for heading in headings
        if not (isinstance(heading, InnerField) and heading.partition(".")[2] in names)
    ]


def _refuse_other_numbers(fields: Fields, size: Any) -> None:
    """Raise an error if a field with an unknown name holds numbers, which may be the rewards.

    `size` is the heading of a size that would otherwise be taken, or None.
    """
    others = {
        heading: cells
        for heading, cells in fields.items()
        if heading != size
        and (heading == EDGE_LABEL or _last_name(heading) not in STRUCTURAL | IDENTIFYING)
        and not (size and _last_name(heading) == "size")
    }
    if suspects := _numeric(others):
        start = f"{size!r} could be the reward" if size else "no field of a node is called reward"
        example = "label" if suspects[0] == EDGE_LABEL else suspects[0]
        raise InputError(f"{start}, but {_holding_numbers(suspects)}; {_advice(example)}")


def _advice(example: str) -> str:
    return (
        f"name the rewards with --reward, as in --reward {example}, or take the file's order with "
        f"--reward {NO_REWARDS}. In Python, pass reward="
    )


def _holding_numbers(headings: list[Any]) -> str:
    """Return the part of a message that says which fields hold numbers."""
    listed = ", ".join(map(repr, headings[:MOST_LISTED]))
    more = f" and {len(headings) - MOST_LISTED:,} more" if len(headings) > MOST_LISTED else ""
    return f"{listed or 'no field'}{more} {'hold' if len(headings) > 1 else 'holds'} numbers"


def _named_field(fields: Fields, name: str) -> Any:
    """Return the heading that the user's name for the rewards means.

    It is sought exactly, then in any case, and then without the name of its outer object.
    """
    spellings: list[Callable[[str], str]] = [
        str,
        lambda text: text.strip().lower(),
        lambda text: text.rpartition(".")[2].strip().lower(),
    ]
    for spelt in spellings:
        wanted = name if spelt is str else name.strip().lower()
        found = _without_copies([each for each in fields if spelt(str(each)) == wanted])
        if len(found) > 1:
            raise InputError(
                f"--reward {name} could be {found[0]!r} or {found[1]!r}; name just one"
            )
        if found and not _given(fields[found[0]]):
            raise InputError(f"--reward {name}: the field {found[0]!r} is blank throughout")
        if found:
            return found[0]
    numeric = _holding_numbers(_numeric(fields))
    raise InputError(f"--reward {name}: there is no such field; {numeric}")


def as_number(text: str) -> Decimal | str:
    """Return the number that a text spells with either decimal mark, or else the text."""
    readings = (_number(text, mark) for mark in ".,")
    return next((number for number in readings if number is not None), text)


def read_rewards(
    cells: Sequence[tuple[str, str]], semicolons: bool = False
) -> list[Decimal | None]:
    """Return the numbers in a column of (text, where), with None for each that is missing.

    All of the column must have decimal points, or all of it decimal commas. `semicolons` says that
    the file is delimited by them, which makes decimal commas the likelier.
    """
    given = [(text, where) for text, where in cells if text.strip().lower() not in MISSING]
    point = [_number(text, ".") for text, _ in given]
    comma = [_number(text, ",") for text, _ in given]
    fits_point = None not in point
    fits_comma = None not in comma
    if not fits_point and not fits_comma:
        for (text, where), with_point, with_comma in zip(given, point, comma, strict=True):
            if with_point is None and with_comma is None:
                raise InputError(f"{where}: the reward {text!r} is not a number")
        first, where = given[point.index(None)]
        second, _ = given[comma.index(None)]
        raise InputError(f"{where}: the rewards {first!r} and {second!r} mix decimal marks")

    has_commas = any("," in text for text, _ in given)
    takes_comma = fits_comma and (not fits_point or (semicolons and has_commas))
    could_be_either = fits_comma and not takes_comma and (semicolons or has_commas)
    if could_be_either and _order(point) != _order(comma):
        text, where = next(cell for cell, p, c in zip(given, point, comma, strict=True) if p != c)
        raise InputError(
            f"{where}: the reward {text!r} may hold a decimal mark or a thousands separator; "
            "save the numbers without separators, or with more or fewer than three decimals"
        )
    values = iter(comma if takes_comma else point)
    return [None if text.strip().lower() in MISSING else next(values) for text, _ in cells]


def as_text(reward: Any) -> str:
    """Return a cell as text for `read_rewards`.

    Fractions and tensors are made floats first, since they do not print as plain numbers.
    """
    if isinstance(reward, list | dict):  # which may be nested too deep to print
        return "[…]"
    if isinstance(reward, bool):
        return str(reward).lower()
    if isinstance(reward, str | int | Decimal | None):
        return str(reward)
    try:
        return str(float(reward))
    except (TypeError, ValueError):
        return str(reward)


def _order(values: list) -> list[int]:
    """Return the indices that sort the values."""
    return sorted(range(len(values)), key=values.__getitem__)


def _number(text: str, mark: str) -> Decimal | None:
    """Return the number that a text spells with this decimal mark, or None.

    It may have thousands separators, an exponent or a percent sign, or be infinite.
    """
    text = text.translate(_SIGNS).strip().lower()
    group = "," if mark == "." else "."  # the thousands separator
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} ]\d{{3}})+"
    digits = rf"(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+"
    if not re.fullmatch(rf"[+-]?(?:(?:{digits})(?:e[+-]?\d+)?(?: ?%)?|inf(?:inity)?)", text):
        return None
    try:
        value = Decimal(re.sub(f"[{group} %]", "", text).replace(mark, "."))
        return value / 100 if text.endswith("%") else value
    except DecimalException:
        return None
