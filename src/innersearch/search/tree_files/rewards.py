"""Rewards as people write them. They stay decimal, so that no two round to the same float."""

import re
from collections.abc import Sequence
from decimal import Decimal, DecimalException

from innersearch.errors import InputError

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—"}
_SIGNS = str.maketrans("−–\u00a0\u202f\u2009’'", "--     ")


def read_rewards(
    cells: Sequence[tuple[str, str]], semicolons: bool = False
) -> list[Decimal | None]:
    """One column of (text, where). All of it has decimal points, or all of it decimal commas."""
    given = [(text, where) for text, where in cells if text.strip().lower() not in MISSING]
    point, comma = ([_number(text, mark) for text, _ in given] for mark in ".,")
    if None in point and None in comma:
        unread = [cell for cell, p, c in zip(given, point, comma, strict=True) if p is c is None]
        if unread:
            raise InputError(f"{unread[0][1]}: the reward {unread[0][0]!r} is not a number")
        (first, where), (second, _) = given[point.index(None)], given[comma.index(None)]
        raise InputError(f"{where}: the rewards {first!r} and {second!r} mix decimal marks")

    has_commas = any("," in text for text, _ in given)
    if None in point or (None not in comma and semicolons and has_commas):
        point = comma
    elif None not in comma and (semicolons or has_commas) and _order(point) != _order(comma):
        text, where = next(cell for cell, p, c in zip(given, point, comma, strict=True) if p != c)
        raise InputError(
            f"{where}: the reward {text!r} may hold a decimal mark or a thousands separator; "
            "save the numbers without separators, or with more or fewer than three decimals"
        )
    values = iter(point)
    return [None if text.strip().lower() in MISSING else next(values) for text, _ in cells]


def _order(values: list) -> list[int]:
    return sorted(range(len(values)), key=values.__getitem__)


def _number(text: str, mark: str) -> Decimal | None:
    text, group = text.translate(_SIGNS).strip().lower(), "," if mark == "." else "."
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} ]\d{{3}})+"
    digits = rf"(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+"
    if not re.fullmatch(rf"[+-]?(?:(?:{digits})(?:e[+-]?\d+)?(?: ?%)?|inf(?:inity)?)", text):
        return None
    try:
        value = Decimal(re.sub(f"[{group} %]", "", text).replace(mark, "."))
        return value / 100 if text.endswith("%") else value
    except DecimalException:
        return None
