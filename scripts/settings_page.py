"""The reference of settings, from the schema."""

from typing import Any

import pandas as pd
from pydantic import BaseModel

KINDS = {"integer": "integer", "number": "number", "string": "text"}
BOUNDS = {
    ">": ("exclusiveMinimum", "gt"),
    "≥": ("minimum", "ge"),
    "<": ("exclusiveMaximum", "lt"),
    "≤": ("maximum", "le"),
}


def settings_table(section: type[BaseModel]) -> pd.DataFrame:
    rows = [
        (
            f"`{name}`",
            _accepts(field),
            " ".join(field["description"].split()),
        )
        for name, field in section.model_json_schema()["properties"].items()
    ]
    return pd.DataFrame(rows, columns=["Setting", "Accepts", "Meaning"])


def _accepts(field: dict[str, Any]) -> str:
    if "enum" in field:
        return " or ".join(f"`{choice}`" for choice in field["enum"])
    if "anyOf" in field:
        return f"{_accepts(field['anyOf'][0])}, or null"
    if "items" in field:
        return f"list: {_accepts(field['items'])}"
    limits = {sign: field[key] for sign, keys in BOUNDS.items() for key in keys if key in field}
    if limits.keys() == {"≥", "≤"}:
        span = f"{limits['≥']:,.10g}–{limits['≤']:,.10g}"
    else:
        span = ", ".join(f"{sign} {value:,.10g}" for sign, value in limits.items())
    return f"{KINDS[field['type']]} {span}".strip()
