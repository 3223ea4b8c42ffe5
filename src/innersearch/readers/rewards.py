"""Rewards as people write them. They stay decimal, so that no two round to the same float."""

import re
from collections.abc import Sequence
from decimal import Decimal, DecimalException
from typing import Any

from innersearch.errors import InputError

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—"}
_SIGNS = str.maketrans("−–\u00a0\u202f\u2009’'", "--     ")


def read_rewards(
    cells: Sequence[tuple[str, str]], semicolons: bool = False
) -> list[Decimal | None]:
    """One column of (text, where). All of it has decimal points, or all of it decimal commas."""
    given = [(text, where) for text, where in cells if text.strip().lower() not in MISSING]
    point = [_number(text, ".") for text, _ in given]
    comma = [_number(text, ",") for text, _ in given]
    fits_point, fits_comma = None not in point, None not in comma
    if not fits_point and not fits_comma:
        for (text, where), with_point, with_comma in zip(given, point, comma, strict=True):
            if with_point is None and with_comma is None:
                raise InputError(f"{where}: the reward {text!r} is not a number")
        (first, where), (second, _) = given[point.index(None)], given[comma.index(None)]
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
    """Fractions and tensors do not print as plain numbers."""
    if isinstance(reward, list | dict):  # which may be nested too deep to print
        return "[…]"
    if isinstance(reward, str | int | Decimal):
        return str(reward)
    try:
        return str(float(reward))
    except (TypeError, ValueError):
        return str(reward)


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
